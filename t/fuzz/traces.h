/* What the targets for hardware traces share. */
#pragma once

#include <stdlib.h>

#include "pdauxdecode/auxtrace/decoder.h"
#include "pdauxdecode/dispatch.h"
#include "t/fuzz/fuzz.h"

/*
 * A recording, through the decoder and the dump.  Other kinds would refuse the letters, and exit.
 */
static inline int fuzz_trace(const uint8_t *data, size_t size, const struct aux_decoder *decoder,
			     const char *letters)
{
	struct pd_reader *in = fuzz_reader(data, size);
	struct itrace itrace = { 0 };

	if (!in)
		return 0;
	itrace_parse(&itrace, letters);

	FILE *text = fopen("/dev/null", "we");
	struct pd_writer *out = fuzz_writer(1);
	struct dispatcher *dispatcher = dispatcher_new(in, out, &itrace, size & 1);

	if (!text)
		abort();
	pd_writer_follow(out, in);
	for (struct pd_record rec; pd_read(in, &rec);) {
		struct pd_cursor body = pd_body(&rec);
		struct aux_data aux;

		if (rec.type == PD_RECORD_AUXTRACE && aux_data_parse(&rec, 0, &aux))
			decoder->dump(text, in, &aux);
		if (rec.type != PD_RECORD_AUXTRACE_INFO || pd_u32(&body) == decoder->number)
			dispatcher_push(dispatcher, &rec);
	}
	dispatcher_finish(dispatcher);
	pd_filter_close(in, out);
	fclose(text);
	return 0;
}
