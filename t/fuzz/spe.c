/* A recording with an Arm SPE trace. */
#include "pdauxdecode/auxtrace/decoder.h"
#include "t/fuzz/traces.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_trace(data, size, &spe_decoder, "i3ifmtabM");
}
