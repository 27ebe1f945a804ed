#include "pdrecord/node/positions.h"

enum { FUNCTION_ENTRY = -1, AT_ONCE = 16 << 10 };

/*
 * Both numbers are 1 more than their values.  The low bit marks a position that is not in a script.
 */
struct source_position position_of_word(uint64_t word)
{
	return (struct source_position){ word & 1 ? -1 : (int32_t)(word >> 1 & 0x3fffffff) - 1,
					 (int32_t)(word >> 31 & 0xffff) - 1 };
}

static bool has_more(const struct heap *h, struct remote_bytes bytes)
{
	return bytes.at < bytes.end && !h->memory->failed;
}

static void announce(const struct heap *h, struct remote_bytes bytes)
{
	view_announce(h->memory, bytes.at,
		      bytes.end - bytes.at < AT_ONCE ? (size_t)(bytes.end - bytes.at) : AT_ONCE);
}

/* An entry is two steps: of the offset, above one or two flags, and of the position, in zigzag. */
struct source_position position_at(const struct heap *h, struct remote_bytes table, int64_t offset)
{
	int64_t at = FUNCTION_ENTRY;
	uint64_t word = 0;

	announce(h, table);
	while (has_more(h, table)) {
		at +=
		    (uint32_t)heap_next_number(h, &table) >> (1 + h->v8->version.has_breakable_bit);
		if (at > offset)
			break;

		uint64_t step = heap_next_number(h, &table);

		word += step >> 1 ^ -(step & 1);
	}
	return position_of_word(word);
}

/*
 * Until there is a table, the field holds 0 or an oddball, whose first field is no small integer.
 */
struct remote_bytes bytecode_positions(const struct heap *h, uint64_t bytecode)
{
	return heap_bytes(h, view_word(h->memory, bytecode + h->v8->version.bytecode_positions));
}

/*
 * The first four codes are prefixes, which widen the operands of the next by two and four in turn.
 */
static uint32_t size_of_bytecode(const struct heap *h, uint64_t at)
{
	enum { PREFIXES = 4 };
	size_t code = view_byte(h->memory, at), scale = code < PREFIXES ? 1 + code % 2 : 0;

	code = scale ? view_byte(h->memory, at + 1) : code;
	return code < h->v8->nr_bytecodes
		   ? (scale ? 1U : 0U) + h->v8->bytecode_sizes[scale * h->v8->nr_bytecodes + code]
		   : 0;
}

/* The table gives the size of the prologue's code, and then that of each bytecode's. */
bool bytecode_of_baseline(const struct heap *h, uint64_t bytecode, struct remote_bytes table,
			  uint32_t code_offset, int32_t *bytecode_offset)
{
	uint64_t first = bytecode + (uint64_t)h->v8->at[V8_BYTECODE_DATA],
		 end = heap_next_number(h, &table);

	*bytecode_offset = FUNCTION_ENTRY;
	for (uint32_t next = 0, size = 1; end <= code_offset; next += size) {
		size = has_more(h, table) ? size_of_bytecode(h, first + next) : 0;
		if (!size)
			return false;
		*bytecode_offset = (int32_t)next;
		end += heap_next_number(h, &table);
	}
	return true;
}
