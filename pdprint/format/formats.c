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

const struct format *format_for_file(const char *path)
{
	const char *dot = path ? strrchr(path, '.') : NULL;

	for (size_t i = 0; dot && i < PD_COUNT(formats); i++)
		if (formats[i]->suffix && strcasecmp(dot, formats[i]->suffix) == 0)
			return formats[i];
	return &table_format;
}
