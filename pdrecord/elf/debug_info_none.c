#include "pdrecord/elf/debug_info.h"

bool debug_info_inlines(struct binary *b, const char *name)
{
	(void)b, (void)name;
	return false;
}

uint32_t debug_info_types(struct binary *b, const struct function *f)
{
	(void)b, (void)f;
	return 0;
}

void debug_info_close(struct binary *b)
{
	(void)b;
}
