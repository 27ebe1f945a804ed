/* A jitdump file, through to the ELF files that are made of it. */
#include <unistd.h>

#include "pdinject/jit/object.h"
#include "t/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct dump dump = { .fd = fuzz_file(data, size) };
	struct jit_code code;

	for (uint64_t time; dump_peek(&dump, &time) == DUMP_READY;) {
		if (!dump_read(&dump, &code) || code.moved)
			continue;

		struct pd_build_id id = object_build_id(&code);
		int fd = fuzz_file("", 0);

		object_write(fd, &code, &id);
		close(fd);
	}
	dump_close(&dump);
	return 0;
}
