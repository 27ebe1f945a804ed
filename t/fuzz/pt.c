/* A recording with an Intel PT trace. */
#include "pdauxdecode/auxtrace/decoder.h"
#include "t/fuzz/traces.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_trace(data, size, &pt_decoder, "i97ibeg4l4");
}
