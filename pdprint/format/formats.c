#include "pdprint/format/format.h"

static const struct format *const formats[] = { &table_format, &tsv_format,    &csv_format,
						&json_format,  &folded_format, &flamegraph_format,
						&html_format,  &pprof_format };

const struct format *format_named(const char *name)
{
	char known[128] = "";

	for (size_t i = 0; i < PD_COUNT(formats); i++) {
		if (strcmp(name, formats[i]->name) == 0)
			return formats[i];
		strlcat(known, i ? ", " : "", sizeof(known));
		strlcat(known, formats[i]->name, sizeof(known));
	}
	pd_misuse("--format %s: no such format; use one of %s", name, known);
}
