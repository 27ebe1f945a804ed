/* The symbols in simpleperf's features, of either layout. */
#include "pdhist/symbol/simpleperf.h"
#include "t/fuzz/fuzz.h"

static void load(const struct pd_meta *meta, struct dso dso)
{
	struct binary *b = binary_new();

	simpleperf_load(meta, &dso, b);
	symtab_finish(&b->symtab);
	for (size_t n = 0; n < b->symtab.symbols.count; n++)
		fuzz_touch_text(b->symtab.symbols.items[n].name);
	binary_free(b);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int features[] = { FEATURE_SIMPLEPERF_FILES, FEATURE_SIMPLEPERF_FILES_2 };
	char path[] = "/lib";

	for (size_t n = 0; n < PD_COUNT(features); n++) {
		struct pd_meta meta = { 0 };

		pd_put(&meta.features[features[n]].payload, data, size);
		simpleperf_check(&meta, "input");
		load(&meta, (struct dso){ .kind = DSO_FILE, .path = path });
		load(&meta, (struct dso){ .kind = DSO_MODULE, .path = path });
		pd_meta_free(&meta);
	}
	return 0;
}
