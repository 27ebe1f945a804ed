/*
 * The instructions are in section 6.4.2 of DWARF 5.  They build a table with a row for each range
 * of addresses.
 */
#include "pdhist/cfi/interpreter.h"

enum { REMEMBERED_MAX = 8 };

/* clang-format off */
enum code {
	NOP, SET_LOC, ADVANCE_1, ADVANCE_2, ADVANCE_4, OFFSET_EXTENDED, RESTORE_EXTENDED, UNDEFINED,
	SAME_VALUE, REGISTER, REMEMBER, RECALL, CFA, CFA_REGISTER, CFA_OFFSET, CFA_EXPRESSION,
	EXPRESSION, OFFSET_SIGNED, CFA_SIGNED, CFA_OFFSET_SIGNED, VAL_OFFSET, VAL_OFFSET_SIGNED,
	VAL_EXPRESSION, NEGATE_SIGNING = 0x2d, ARGS_SIZE, NEGATIVE_OFFSET,
	ADVANCE = 0x40, OFFSET = 0x80, RESTORE = 0xc0, /* with an operand in the low six bits */
};
/* clang-format on */

/* One register's entry in a row.  `code` is the simplest instruction that has its meaning. */
struct cell {
	uint8_t code;
	uint16_t number; /* a register; or the size of an expression */
	int32_t offset;	 /* of an expression: its position in the instructions */
	bool in_cie;	 /* the expression is in the CIE, not in the FDE */
};

struct row {
	uint32_t set; /* the registers that do not simply keep their values */
	struct cell cfa, cells[REGISTERS_MAX];
};

struct program {
	const struct cie_info *common;
	struct decoder d;
	const unsigned char *begin;
	bool in_cie;
	uint64_t location;
	struct row row, initial, remembered[REMEMBERED_MAX];
	size_t depth;
};

static inline void set_cell(struct program *p, uint64_t number, struct cell cell)
{
	if (number >= REGISTERS_MAX)
		return;
	p->row.cells[number] = cell;
	p->row.set = (p->row.set & ~(1U << number)) | (uint32_t)(cell.code != SAME_VALUE) << number;
}

static inline void set_offset(struct program *p, uint64_t number, uint8_t code, uint64_t units)
{
	set_cell(
	    p, number,
	    (struct cell){ .code = code, .offset = (int32_t)(units * p->common->data_alignment) });
}

static void restore(struct program *p, uint64_t number)
{
	set_cell(p, number,
		 number < REGISTERS_MAX && p->initial.set >> number & 1
		     ? p->initial.cells[number]
		     : (struct cell){ .code = SAME_VALUE });
}

static uint16_t take_small(struct program *p)
{
	uint64_t number = decode_unsigned(&p->d);

	p->d.c.overrun |= number > UINT16_MAX;
	return (uint16_t)number;
}

static struct cell take_expression(struct program *p, uint8_t code)
{
	struct cell cell = { .code = code, .number = take_small(p), .in_cie = p->in_cie };

	cell.offset = (int32_t)(p->d.c.pos - p->begin);
	pd_take(&p->d.c, cell.number, 1);
	return cell;
}

static void change_register(struct program *p, uint8_t code)
{
	uint64_t number = decode_unsigned(&p->d);

	if (code == OFFSET_EXTENDED || code == VAL_OFFSET)
		set_offset(p, number, code, decode_unsigned(&p->d));
	else if (code == OFFSET_SIGNED || code == VAL_OFFSET_SIGNED)
		set_offset(p, number, code == OFFSET_SIGNED ? OFFSET_EXTENDED : VAL_OFFSET,
			   decode_signed(&p->d));
	else if (code == NEGATIVE_OFFSET)
		set_offset(p, number, OFFSET_EXTENDED, -decode_unsigned(&p->d));
	else if (code == RESTORE_EXTENDED)
		restore(p, number);
	else if (code == UNDEFINED || code == SAME_VALUE)
		set_cell(p, number, (struct cell){ .code = code });
	else if (code == REGISTER)
		set_cell(p, number, (struct cell){ .code = code, .number = take_small(p) });
	else if (code == EXPRESSION || code == VAL_EXPRESSION)
		set_cell(p, number, take_expression(p, code));
	else
		p->d.c.overrun = true;
}

static void change_cfa(struct program *p, uint8_t code)
{
	struct cell *cfa = &p->row.cfa;

	if (code == CFA || code == CFA_SIGNED || code == CFA_REGISTER) {
		cfa->code = REGISTER;
		cfa->number = take_small(p);
	}
	if (code == CFA || code == CFA_OFFSET)
		cfa->offset = (int32_t)decode_unsigned(&p->d);
	else if (code != CFA_REGISTER)
		cfa->offset = (int32_t)(decode_signed(&p->d) * p->common->data_alignment);
	p->d.c.overrun |= cfa->code != REGISTER;
}

static void execute(struct program *p, uint8_t code)
{
	switch (code) {
	case NOP:
	case NEGATE_SIGNING: /* arm64's signatures are always stripped */
		break;
	case ARGS_SIZE:
		decode_unsigned(&p->d);
		break;
	case SET_LOC:
		p->location = decode_pointer(&p->d, p->common->encoding);
		break;
	case ADVANCE_1:
	case ADVANCE_2:
	case ADVANCE_4:
		p->location += decode_fixed(&p->d, (size_t)1 << (code - ADVANCE_1)) *
			       p->common->code_alignment;
		break;
	case REMEMBER:
		p->d.c.overrun |= p->depth == REMEMBERED_MAX;
		if (!p->d.c.overrun)
			p->remembered[p->depth++] = p->row;
		break;
	case RECALL:
		p->d.c.overrun |= !p->depth;
		if (!p->d.c.overrun)
			p->row = p->remembered[--p->depth];
		break;
	case CFA:
	case CFA_SIGNED:
	case CFA_REGISTER:
	case CFA_OFFSET:
	case CFA_OFFSET_SIGNED:
		change_cfa(p, code);
		break;
	case CFA_EXPRESSION:
		p->row.cfa = take_expression(p, code);
		break;
	default:
		change_register(p, code);
	}
}

static bool run(struct program *p, struct decoder instructions, uint64_t address)
{
	p->d = instructions;
	p->begin = instructions.c.pos;
	while (pd_left(&p->d.c) && !p->d.c.overrun && p->location <= address) {
		uint8_t code = *p->d.c.pos++, low = code & 0x3f;

		if (code >= RESTORE)
			restore(p, low);
		else if (code >= OFFSET)
			set_offset(p, low, OFFSET_EXTENDED, decode_unsigned(&p->d));
		else if (code >= ADVANCE)
			p->location += low * p->common->code_alignment;
		else
			execute(p, code);
	}
	return !p->d.c.overrun;
}

static struct register_rule register_rule_of(const struct program *p, const struct decoder *own,
					     struct cell cell, struct rule_pool *rules)
{
	if (cell.code == OFFSET_EXTENDED)
		return (struct register_rule){ .kind = RECOVER_AT_OFFSET, .offset = cell.offset };
	if (cell.code == REGISTER)
		return (struct register_rule){ .kind = RECOVER_FROM_REGISTER,
					       .count = cell.number,
					       .offset = cell.offset };

	struct decoder d = cell.in_cie ? p->common->instructions : *own;
	struct register_rule how = { .kind = cell.code == EXPRESSION ? RECOVER_AT_EXPRESSION
								     : RECOVER_EXPRESSION,
				     .offset = (int32_t)rules->operations.count };

	if (cell.code != CFA_EXPRESSION)
		expression_add_cfa(rules, cell.code == VAL_OFFSET ? cell.offset : 0);
	if (cell.code != VAL_OFFSET) {
		d.c = pd_cursor_of(d.c.pos + cell.offset, cell.number);
		expression_add(rules, d);
	}
	how.count = (uint16_t)(rules->operations.count - (size_t)how.offset);
	return how;
}

bool cfi_interpret(const struct cie_info *common, struct decoder own, uint64_t start,
		   uint64_t address, unsigned nr_registers, struct rule_pool *rules,
		   struct unwind_rule *rule)
{
	struct program p; /* too large to zero for each address */

	p.common = common;
	p.location = start;
	p.depth = p.initial.set = p.row.set = 0;
	p.row.cfa = (struct cell){ .code = NOP };
	p.in_cie = true;
	if (common->link >= nr_registers || !run(&p, common->instructions, address))
		return false;
	p.initial = p.row;
	p.in_cie = false;
	if (!run(&p, own, address) || p.row.cfa.code == NOP)
		return false;
	*rule = (struct unwind_rule){ .cfa = register_rule_of(&p, &own, p.row.cfa, rules),
				      .first = (uint32_t)rules->registers.count,
				      .link = (uint8_t)common->link,
				      .signal_frame = common->signal_frame };
	for (uint32_t left = p.row.set; left; left &= left - 1) {
		unsigned n = (unsigned)__builtin_ctz(left);

		rule->outermost |= n == common->link && p.row.cells[n].code == UNDEFINED;
		if (n >= nr_registers || p.row.cells[n].code == UNDEFINED)
			continue;

		struct register_rule how = register_rule_of(&p, &own, p.row.cells[n], rules);

		how.target = (uint8_t)n;
		*PD_PUSH(rules->registers) = how;
		rule->count++;
	}
	return true;
}
