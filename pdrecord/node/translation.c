#include "pdrecord/node/translation.h"

enum { SAFEPOINTS_MAX = 1 << 16, OPERATIONS_MAX = 1 << 16, OPERANDS_MAX = 8 };

/* Four opcodes in a row begin JavaScript frames: two interpreted ones, and two of builtins. */
enum { INTERPRETED_OPCODES = 2, FRAME_OPCODES = 4 };

struct operation {
	uint32_t code;
	uint32_t operands[OPERANDS_MAX];
};

static uint32_t next_field(const struct heap *h, uint64_t *at, size_t size)
{
	uint64_t value = 0;

	view_read(h->memory, *at, &value, size);
	*at += size;
	return (uint32_t)value;
}

/*
 * The table's header gives the sizes of an entry's fields.  A frame that has been deoptimised
 * returns to the entry's trampoline, which lies beyond all calls.  Gives -1 if there is none.
 */
static int64_t deoptimisation_at(const struct heap *h, struct safepoints table, uint32_t offset)
{
	enum { MAGLEV_HEADER_SIZE = 16 };
	uint64_t header = table.address + h->v8->version.safepoint_count;
	uint64_t at = table.is_maglev ? table.address + MAGLEV_HEADER_SIZE : header + 8;
	uint32_t count = next_field(h, &header, 4), sizes = next_field(h, &header, 4);
	size_t registers_size = sizes >> 1 & 7, pc_size = sizes >> 4 & 7,
	       index_size = sizes >> 7 & 7;

	for (uint32_t n = 0; sizes & 1 && n < count && n < SAFEPOINTS_MAX && !h->memory->failed;
	     n++) {
		uint32_t pc = next_field(h, &at, pc_size), index = next_field(h, &at, index_size);
		uint32_t trampoline = next_field(h, &at, pc_size);

		if (pc == offset || trampoline == offset + 1)
			return (int64_t)index - 1;
		if (pc > offset)
			break;
		at += table.is_maglev + registers_size;
	}
	return -1;
}

static struct operation next_operation(const struct heap *h, struct remote_bytes *bytes)
{
	struct operation op = { view_byte(h->memory, bytes->at++), { 0 } };
	int32_t count = op.code < h->v8->nr_opcodes ? h->v8->operand_counts[op.code] : 0;

	for (int32_t n = 0; n < count && n < OPERANDS_MAX; n++)
		op.operands[n] = (uint32_t)heap_next_number(h, bytes);
	return op;
}

static int32_t signed_operand(uint32_t operand)
{
	return operand & 1 ? -(int32_t)(operand >> 1) : (int32_t)(operand >> 1);
}

/*
 * A translation begins with the distance back to the one that it builds on, and its numbers of
 * frames.  The last opcode, or a byte beyond it, says how many operations are as in that one.
 */
size_t translation_frames(const struct heap *h, struct safepoints table, uint64_t data,
			  uint32_t offset, struct translated_frame frames[TRANSLATED_MAX])
{
	enum { ENTRIES_AFTER_INLININGS = 4, ENTRY_ITEMS = 3, ENTRY_TRANSLATION = 1 };
	const struct v8 *v8 = h->v8;
	int64_t entry = v8->nr_opcodes ? deoptimisation_at(h, table, offset) : -1;
	struct remote_bytes own = heap_bytes(h, heap_item(h, data, 0)), basis;
	size_t count = 0;

	if (entry < 0)
		return 0;
	own.at += (uint32_t)smi_value(heap_item(h, data,
						(int64_t)v8->at[V8_DEOPT_INLININGS] +
						    ENTRIES_AFTER_INLININGS + ENTRY_ITEMS * entry +
						    ENTRY_TRANSLATION));
	basis = own;

	struct operation op = next_operation(h, &own);
	int32_t left = signed_operand(op.operands[2]);

	basis.at -= op.operands[0];
	next_operation(h, &basis);
	for (uint32_t n = 0, same = 0; left > 0 && n < OPERATIONS_MAX && count < TRANSLATED_MAX;
	     n++) {
		struct operation old = next_operation(h, &basis);

		if (!same) {
			op = next_operation(h, &own);
			same = op.code >= v8->nr_opcodes       ? op.code - (uint32_t)v8->nr_opcodes
			       : op.code == v8->nr_opcodes - 1 ? op.operands[0]
							       : 0;
		}
		if (same) {
			op = old;
			same--;
		}

		uint32_t kind = op.code - v8->version.frame_opcode;
		bool has_bytecode = kind < INTERPRETED_OPCODES && v8->version.major >= 13;

		if (kind >= FRAME_OPCODES)
			continue;
		left--;
		frames[count++] =
		    (struct translated_frame){ signed_operand(op.operands[0]),
					       signed_operand(op.operands[1]),
					       has_bytecode ? signed_operand(op.operands[2]) : -1 };
	}
	return left || own.at > own.end ? 0 : count;
}
