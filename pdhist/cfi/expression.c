#include "pdhist/cfi/interpreter.h"

enum { DEPTH_MAX = 16 };

/* These are DW_OP codes.  dwarf.h is not used, because it belongs to an optional library. */
enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONSTU = 0x10,
	OP_CONSTS,
	OP_DUP,
	OP_DROP,
	OP_OVER,
	OP_SWAP = 0x16,
	OP_AND = 0x1a,
	OP_MINUS = 0x1c,
	OP_MUL = 0x1e,
	OP_OR = 0x21,
	OP_PLUS,
	OP_PLUS_UCONST,
	OP_SHL,
	OP_SHR,
	OP_XOR = 0x27,
	OP_EQ = 0x29,
	OP_GE,
	OP_GT,
	OP_LE,
	OP_LT,
	OP_NE,
	OP_LIT0 = 0x30,
	OP_BREG0 = 0x70,
	OP_BREGX = 0x92,
	OP_CALL_FRAME_CFA = 0x9c,
};

/*
 * An unknown operation fails when it is evaluated, so it does not matter how the bytes after it are
 * decoded.
 */
void expression_add(struct rule_pool *rules, struct decoder d)
{
	while (pd_left(&d.c) && !d.c.overrun) {
		struct dwarf_op op = { .code = pd_u8(&d.c) };
		size_t size = (size_t)1 << op.code / 2 % 4; /* of a DW_OP_const operand */

		if (op.code >= OP_CONST1U && op.code < OP_CONSTU)
			op.operand =
			    op.code % 2 ? decode_extended(&d, size) : decode_fixed(&d, size);
		else if (op.code == OP_CONSTU || op.code == OP_PLUS_UCONST || op.code == OP_BREGX)
			op.operand = decode_unsigned(&d);
		else if (op.code == OP_CONSTS || (op.code >= OP_BREG0 && op.code < OP_BREG0 + 32))
			op.operand = decode_signed(&d);
		op.second = op.code == OP_BREGX ? decode_signed(&d) : 0;
		*PD_PUSH(rules->operations) = d.c.overrun ? (struct dwarf_op){ 0 } : op;
	}
}

void expression_add_cfa(struct rule_pool *rules, int32_t offset)
{
	*PD_PUSH(rules->operations) = (struct dwarf_op){ .code = OP_CALL_FRAME_CFA };
	*PD_PUSH(rules->operations) =
	    (struct dwarf_op){ .code = OP_PLUS_UCONST, .operand = (uint64_t)(int64_t)offset };
}

struct stack {
	uint64_t values[DEPTH_MAX];
	size_t depth;
	bool failed;
};

static void push(struct stack *k, uint64_t value)
{
	k->failed |= k->depth == DEPTH_MAX;
	if (!k->failed)
		k->values[k->depth++] = value;
}

static uint64_t pop(struct stack *k)
{
	k->failed |= k->depth == 0;
	return k->failed ? 0 : k->values[--k->depth];
}

static uint64_t combine(struct stack *k, uint8_t code, uint64_t a, uint64_t b)
{
	int order = PD_COMPARE((int64_t)a, (int64_t)b);

	/* clang-format off */
	switch (code) {
	case OP_AND: return a & b;
	case OP_OR: return a | b;
	case OP_XOR: return a ^ b;
	case OP_PLUS: return a + b;
	case OP_MINUS: return a - b;
	case OP_MUL: return a * b;
	case OP_SHL: return b < 64 ? a << b : 0;
	case OP_SHR: return b < 64 ? a >> b : 0;
	case OP_EQ: return order == 0;
	case OP_NE: return order != 0;
	case OP_GE: return order >= 0;
	case OP_GT: return order > 0;
	case OP_LE: return order <= 0;
	case OP_LT: return order < 0;
	default: k->failed = true; return 0;
	}
	/* clang-format on */
}

static void operate_on_two(struct stack *k, uint8_t code)
{
	uint64_t b = pop(k), a = pop(k);

	if (code == OP_OVER)
		push(k, a);
	if (code == OP_OVER || code == OP_SWAP)
		push(k, b);
	push(k, code == OP_OVER || code == OP_SWAP ? a : combine(k, code, a, b));
}

static void operate(struct unwind_state *s, struct stack *k, const struct dwarf_op *op,
		    uint64_t cfa)
{
	uint64_t value = 0;

	if (op->code >= OP_CONST1U && op->code <= OP_CONSTS) {
		push(k, op->operand);
	} else if (op->code >= OP_LIT0 && op->code < OP_LIT0 + 32) {
		push(k, (uint64_t)op->code - OP_LIT0);
	} else if (op->code >= OP_BREG0 && op->code < OP_BREG0 + 32) {
		k->failed |= !unwind_get_register(s, (uint64_t)op->code - OP_BREG0, &value);
		push(k, value + op->operand);
	} else if (op->code == OP_BREGX && op->operand == ARM64_VG && s->vg) {
		push(k, s->vg + op->second);
	} else if (op->code == OP_BREGX) {
		k->failed |= !unwind_get_register(s, op->operand, &value);
		push(k, value + op->second);
	} else if (op->code == OP_CALL_FRAME_CFA) {
		push(k, cfa);
	} else if (op->code == OP_PLUS_UCONST) {
		push(k, pop(k) + op->operand);
	} else if (op->code == OP_DEREF) {
		bool read = unwind_read_word(s, pop(k), &value);

		k->failed |= !read;
		push(k, value);
	} else if (op->code == OP_DUP || op->code == OP_DROP) {
		value = pop(k);
		for (int copies = op->code == OP_DUP ? 2 : 0; copies; copies--)
			push(k, value);
	} else {
		operate_on_two(k, op->code);
	}
}

bool expression_evaluate(struct unwind_state *s, const struct dwarf_op *ops, size_t count,
			 uint64_t cfa, uint64_t *result)
{
	struct stack k = { .depth = 0 };

	for (size_t n = 0; n < count && !k.failed; n++)
		operate(s, &k, &ops[n], cfa);
	*result = pop(&k);
	return !k.failed;
}
