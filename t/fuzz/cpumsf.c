/* A recording, through pdauxdecode's decoder and its dump. */
#include <stdlib.h>

#include "pdauxdecode/cpumsf/cpumsf.h"
#include "pdauxdecode/dispatch.h"
#include "t/fuzz/fuzz.h"

static void dump(FILE *text, struct pd_reader *in, const struct pd_record *rec)
{
	const struct pd_event *event =
	    rec->type == PERF_RECORD_SAMPLE ? pd_event_of(&in->meta, rec) : NULL;
	struct pd_sample sample;
	struct aux_data data;

	if (rec->type == PD_RECORD_AUXTRACE && aux_data_parse(rec, 0, &data))
		dump_blocks(text, in, &data);
	else if (event && pd_parse_sample(event, rec, &sample))
		dump_counters(text, in, 0, &sample,
			      pd_cursor_of(sample.raw.data, sample.raw.count));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pd_reader *in = fuzz_reader(data, size);

	if (!in)
		return 0;

	FILE *text = fopen("/dev/null", "we");
	struct pd_writer *out = fuzz_writer(1);
	struct dispatcher *dispatcher = dispatcher_new(in, out, &(struct itrace){ 0 }, size & 1);

	if (!text)
		abort();
	pd_writer_follow(out, in);
	for (struct pd_record rec; pd_read(in, &rec);) {
		dump(text, in, &rec);
		dispatcher_push(dispatcher, &rec);
	}
	dispatcher_finish(dispatcher);
	pd_filter_close(in, out);
	fclose(text);
	return 0;
}
