/* The memory of a Node process.  It begins with V8's layout and the sample's registers. */
#include "pdrecord/node/node.h"
#include "pdrecord/node/v8.h"
#include "t/fuzz/remote.h"

enum { BUILTINS = 0x1000, BYTECODES = 16, OPCODES = 8 };

struct header {
	uint32_t registers[REGISTERS_MAX];
	int16_t at[V8_ENTRY_COUNT];
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	unsigned char *memory = map_input(data, size);
	const struct header *header = (const struct header *)memory;
	struct v8 v8 = { .version = { 13, 6, 0, 8, 16, 24, 32, 8, 16, 52, 56, 24, 3, 8, 4, 0,
				      false },
			 .text = BUILTINS,
			 .text_size = BUILTINS,
			 .nr_bytecodes = BYTECODES,
			 .nr_opcodes = OPCODES,
			 .operand_counts = { 6, 4, 3, 3, 3, 0, 1, 1 } };

	memset(v8.bytecode_sizes, 1, sizeof(v8.bytecode_sizes));
	for (size_t n = 0; n < V8_ENTRY_COUNT; n++)
		v8.at[n] = header->at[n];
	read_repeatedly(&node_runtime, &v8, header->registers, 3);
	munmap(memory, SIZE);
	return 0;
}
