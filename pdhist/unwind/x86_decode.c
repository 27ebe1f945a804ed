#include "pdhist/unwind/x86_decode.h"

#include <endian.h>
#include <string.h>

#include "pdhist/cfi/registers.h"

enum { INSTRUCTION_MAX = 16, PROLOGUE_MAX = 256, PAGE = 4096 };
enum { RAX = 0, RSP = 4, CALLEE_SAVED = 1 << 3 | 0xf << 12 }; /* by their numbers in instructions */

static int32_t load_signed(const unsigned char *p)
{
	return (int32_t)le32toh(pd_load32(p));
}

static bool is_among(unsigned char byte, const char *set)
{
	return byte && strchr(set, byte);
}

/* The size of a ModRM byte with its SIB byte and displacement. */
static size_t operand_size(unsigned char modrm, unsigned char next)
{
	unsigned mode = modrm >> 6, base = modrm & 7;
	size_t size = 1;

	if (mode == 3)
		return size;
	if (base == RSP) {
		base = next & 7;
		size++;
	}
	return size + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

/* The size of a move or a calculation, such as compilers put within a prologue; else 0. */
static size_t plain_size(const unsigned char *code)
{
	size_t at = is_among(code[0], "\x64\x66\xf2\xf3"), immediate = code[0] == 0x66 ? 2 : 4;
	bool wide = code[at] >> 3 == 9;

	at += code[at] >> 4 == 4;

	unsigned char op = code[at++];

	if (op >> 3 == 0xb8 >> 3)
		return at + (wide ? 8 : immediate);
	if (op == 0x0f &&
	    is_among(code[at], "\x10\x11\x28\x29\x57\x6c\x6e\x6f\x7e\x7f\xb6\xb7\xbe\xbf\xd6\xef"))
		return at + 1 + operand_size(code[at + 1], code[at + 2]);
	at += operand_size(code[at], code[at + 1]);
	if ((op < 0x40 && !(op & 4)) || is_among(op, "\x63\x84\x85\x88\x89\x8a\x8b\x8d"))
		return at;
	if (is_among(op, "\x6b\x80\x83\xc1\xc6"))
		return at + 1;
	return is_among(op, "\x69\x81\xc7") ? at + immediate : 0;
}

/* By how much a constant is subtracted from sp, or a negative one added; else 0. */
static int64_t lowering(const unsigned char *code)
{
	if (code[0] != 0x48 || (code[1] | 2) != 0x83 || (code[2] != 0xec && code[2] != 0xc4))
		return 0;

	int64_t constant = code[1] == 0x83 ? (int8_t)code[3] : load_signed(code + 3);

	constant = code[2] == 0xec ? constant : -constant;
	return constant > 0 ? constant : 0;
}

/*
 * Whether the instruction changes sp by a varying amount, as alloca, realignment and probing loops
 * do.  An epilogue's mov %rbp,%rsp does not count.
 */
static bool varies_sp(const unsigned char *code)
{
	if ((code[0] & 0xfa) != 0x48 || memcmp(code, "\x48\x89\xec", 3) == 0)
		return false;

	bool in_operand = !(code[0] & 1) && (code[2] & 0xc7) == (0xc0 | RSP);
	bool in_register = !(code[0] & 4) && (code[2] >> 3 & 7) == RSP;

	return (in_operand && is_among(code[1], "\x01\x21\x29\x39\x89")) ||
	       (in_operand && (code[1] | 2) == 0x83 && code[2] == 0xe4) ||
	       (in_register && is_among(code[1], "\x03\x23\x2b\x39\x3b\x8b"));
}

/*
 * With -fstack-clash-protection, GCC sets %r11 below sp, and probes down to it in a loop of this
 * size.
 */
enum { PROBE_LOOP_SIZE = 25 };

static bool is_probe_loop(const unsigned char *code, size_t left)
{
	return left >= PROBE_LOOP_SIZE && memcmp(code, "\x4c\x8d\x9c\x24", 4) == 0 &&
	       lowering(code + 8) == PAGE && memcmp(code + 20, "\x4c\x39\xdc\x75", 4) == 0;
}

/* Returns where the last instruction that makes the frame ends.  Pushes after it are arguments. */
static size_t read_prologue(const unsigned char *code, size_t size, uint64_t *frame_size,
			    uint32_t *slack)
{
	unsigned unsaved = CALLEE_SAVED;
	size_t end = 0;

	for (size_t at = 0, length; at < size && at < PROLOGUE_MAX; at += length) {
		unsigned char next[INSTRUCTION_MAX] = { 0 };

		memcpy(next, code + at, size - at < sizeof(next) ? size - at : sizeof(next));

		bool high = next[0] == 0x41;
		int64_t lowered = lowering(next);

		if (next[high] >> 3 == 0x50 >> 3) {
			unsigned pushed = (next[high] & 7U) + 8 * high;

			/* Clang makes room for one word by pushing %rax. */
			if (pushed == RAX && at == end && unsaved != CALLEE_SAVED)
				*frame_size += 8;
			if (!(unsaved >> pushed & 1))
				break;
			unsaved &= ~(1U << pushed);
			length = 1U + high;
			*frame_size += 8;
			end = at + length;
			continue;
		}
		if (is_probe_loop(code + at, size - at)) {
			*frame_size += 0U - (uint32_t)load_signed(next + 4);
			length = PROBE_LOOP_SIZE;
			end = at + length;
			continue;
		}
		length = plain_size(next);
		if (memcmp(next, "\x48\x83\xe4", 3) == 0) { /* and $-N,%rsp */
			*slack += (uint8_t)-next[3];
			end = at + length;
			continue;
		}
		if (!length || varies_sp(next))
			break;
		if (!lowered)
			continue;
		*frame_size += (uint64_t)lowered;
		end = at + length;
		if (lowered != PAGE) /* -fstack-clash-protection makes a frame a page at a time */
			break;
		unsaved = 0;
	}
	return end;
}

struct x86_frame x86_frame_of(const unsigned char *function, size_t size)
{
	const unsigned char *set = memmem(function, size, "\x48\x89\xe5", 3); /* mov %rsp,%rbp */
	uint64_t frame_size = 0;
	uint32_t slack = 0;

	if (!set)
		return (struct x86_frame){ 0 };

	size_t at = (size_t)(set - function) + 3;
	bool fixed = true;

	at += read_prologue(function + at, size - at, &frame_size, &slack);
	if (frame_size >= STACK_SIZE_MAX)
		return (struct x86_frame){ 0 };
	/* An odd number of arguments is padded with one word. */
	for (; fixed && at + 7 <= size; at++)
		fixed = !varies_sp(function + at) && lowering(function + at) <= 8;
	return (struct x86_frame){ (uint32_t)frame_size, slack, fixed };
}

struct x86_call x86_call_before(const unsigned char bytes[X86_CALL_MAX])
{
	const unsigned char *end = bytes + X86_CALL_MAX;
	struct x86_call call = { .direct = end[-5] == 0xe8, .distance = load_signed(end - 4) };

	for (const unsigned char *p = bytes; p + 2 <= end; p++)
		call.indirect |=
		    p[0] == 0xff && (p[1] >> 3 & 7) == 2 &&
		    operand_size(p[1], p + 2 < end ? p[2] : 0) == (size_t)(end - p) - 1;
	return call;
}

enum x86_jump x86_jump_at(const unsigned char *code, size_t left, int64_t *distance)
{
	if (left >= 2 && code[0] == 0xff && (code[1] >> 3 & 7) == 4)
		return X86_INDIRECT_JUMP;
	if (left >= 2 && code[0] == 0xeb)
		*distance = 2 + (int8_t)code[1];
	else if (left >= 5 && code[0] == 0xe9)
		*distance = 5 + (int64_t)load_signed(code + 1);
	else if (left >= 6 && code[0] == 0x0f && code[1] >> 4 == 8)
		*distance = 6 + (int64_t)load_signed(code + 2);
	else
		return X86_NO_JUMP;
	return X86_DIRECT_JUMP;
}
