/* The memory of a Java process.  It begins with the VM's tables and the sample's registers. */
#include "pdrecord/java/java.h"
#include "pdrecord/java/vm.h"
#include "t/fuzz/remote.h"

enum { SEGMAP = 0xf00, HEAP = 0x1000, HEAP_SIZE = 0x2000, SHIFT = 8, INTERPRETER = 0x1400 };
enum { CALL_STUB_RETURN = 0x1600, QUEUE = 0x5400 };

struct header {
	uint32_t version, registers[REGISTERS_MAX];
	struct {
		uint32_t at, width;
	} entries[JVM_ENTRY_COUNT];
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	unsigned char *memory = map_input(data, size);
	const struct header *header = (const struct header *)memory;
	struct jvm vm = { .version = header->version,
			  .call_stub_return = BASE + CALL_STUB_RETURN,
			  .interpreter = BASE + INTERPRETER,
			  .interpreter_queue = BASE + QUEUE,
			  .nr_heaps = 1,
			  .heaps = { { BASE + HEAP, HEAP_SIZE, BASE + SEGMAP, SHIFT } },
			  .continuations = { .current = 8,
					     .tail = 16,
					     .parent = 24,
					     .sp = 32,
					     .bottom = 36,
					     .stack = 40 } };

	for (size_t n = 0; n < JVM_ENTRY_COUNT; n++) {
		vm.at[n] = header->entries[n].at;
		if (n < JVM_OLD_HEAP || header->entries[n].width)
			vm.width[n] = (uint8_t)(1 << header->entries[n].width % 4);
	}
	read_repeatedly(&java_runtime, &vm, header->registers, 2);
	munmap(memory, SIZE);
	return 0;
}
