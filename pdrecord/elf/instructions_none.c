#include "pdrecord/elf/instructions.h"

const char *const instructions_lack = "pd was built without libcapstone-dev";

uint64_t instructions_decode(const struct binary *b, uint64_t address, uint64_t size,
			     struct instructions *all)
{
	(void)b, (void)size, (void)all;
	return address;
}
