/* Takes the place of the Intel PT decoder when pd is built without libipt. */
#include "pdauxdecode/auxtrace/decoder.h"

static _Noreturn void refuse(void)
{
	pd_fail("decoding Intel PT needs libipt; install libipt-dev, and build pd again");
}

static void *start(struct aux_context *ctx, struct pd_cursor info, uint64_t offset)
{
	(void)ctx, (void)info, (void)offset;
	refuse();
}

static void dump(FILE *out, struct pd_reader *in, const struct aux_data *data)
{
	(void)out, (void)in, (void)data;
	refuse();
}

const struct aux_decoder pt_decoder = { .number = AUX_KIND_PT,
					.name = "Intel PT",
					.letters = "ibcregl",
					.on_request = true,
					.start = start,
					.dump = dump };
