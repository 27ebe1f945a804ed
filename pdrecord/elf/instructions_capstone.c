#include "pdrecord/elf/instructions.h"

#include <capstone.h>
#include <fnmatch.h>

#include "common/base/message.h"

const char *const instructions_lack = NULL;

/* The bit of a register that a callee must preserve, by any of its widths; or 0. */
static uint16_t saved_bit(csh handle, unsigned reg)
{
	static const char *const patterns[] = {
		"@([re]bx|b[xlh])", "?([re])bp?(l)", "r12*",   "r13*",	 "r14*",   "r15*",
		"[xw]19",	    "[xw]20",	     "[xw]21", "[xw]22", "[xw]23", "@([xw]29|fp)"
	};
	const char *name = cs_reg_name(handle, reg);

	for (unsigned n = 0; name && n < PD_COUNT(patterns); n++)
		if (fnmatch(patterns[n], name, FNM_EXTMATCH) == 0)
			return (uint16_t)(1U << n);
	return 0;
}

struct decoder {
	csh handle;
	bool is_fixed; /* the binary is loaded at the addresses that it was linked for */
	uint16_t saved_bits[(int)X86_REG_ENDING + (int)ARM64_REG_ENDING];

	/* The last ADRP.  The instruction that uses its register adds the rest of the address. */
	unsigned page_reg;
	uint64_t page;
};

/* On x86-64, an entry's probe reads every register but rax, the flags and the vector registers. */
static void describe_writes(const struct decoder *d, const cs_insn *insn, bool is_x86,
			    struct instruction *i)
{
	cs_regs read, written;
	uint8_t nr_read, nr_written = 0;

	i->changes_inputs =
	    cs_regs_access(d->handle, insn, read, &nr_read, written, &nr_written) || !is_x86;
	for (uint8_t n = 0; n < nr_written; n++) {
		i->writes_saved |= d->saved_bits[written[n]];
		i->changes_inputs |= written[n] != X86_REG_EFLAGS && written[n] != X86_REG_RAX &&
				     written[n] != X86_REG_EAX &&
				     (written[n] < X86_REG_XMM0 || written[n] > X86_REG_ZMM31);
	}
}

/*
 * The kernel runs a probed instruction as a single step, in another place.  That would show in the
 * flags that are pushed, break a system call, and stop at each turn of a REP.  It refuses a lock or
 * a segment's prefix, and mistakes some instructions with a VEX, EVEX or XOP prefix for jumps.
 */
static bool x86_can_be_probed(const cs_insn *insn)
{
	static const unsigned char stepped_badly[] = { 0x9c, 0x9d, 0x8e, 0xcd, 0xcf,
						       0xa4, 0xa5, 0xa6, 0xa7, 0xaa,
						       0xab, 0xac, 0xad, 0xae, 0xaf };
	static const unsigned char harmless[] = { 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3 };
	static const unsigned char bad[] = { 0x26, 0x2e, 0x36, 0x3e, 0xf0, 0x62, 0xc4, 0xc5, 0x8f };
	size_t n = 0;

	while (n + 1 < insn->size && memchr(harmless, insn->bytes[n], sizeof(harmless)))
		n++;
	return !memchr(bad, insn->bytes[n], sizeof(bad)) &&
	       !memchr(stepped_badly, insn->detail->x86.opcode[0], sizeof(stepped_badly)) &&
	       insn->id != X86_INS_SYSCALL && insn->id != X86_INS_SYSENTER &&
	       insn->id != X86_INS_XBEGIN;
}

static enum flow x86_flow(csh handle, const cs_insn *insn)
{
	switch (insn->id) {
	case X86_INS_RET:
		return FLOW_RETURN;
	case X86_INS_JMP:
		return FLOW_JUMP;
	case X86_INS_CALL:
	case X86_INS_SYSCALL:
		return FLOW_CALL;
	case X86_INS_UD2:
	case X86_INS_HLT:
	case X86_INS_INT3:
		return FLOW_TRAP;
	default:
		return cs_insn_group(handle, insn, CS_GRP_BRANCH_RELATIVE) ? FLOW_BRANCH
									   : FLOW_NEXT;
	}
}

static void describe_x86(const struct decoder *d, const cs_insn *insn, struct instruction *i)
{
	const cs_x86 *x86 = &insn->detail->x86;
	const cs_x86_op *op = x86->operands;
	bool sets_sp = x86->op_count == 2 && op->type == X86_OP_REG && op->reg == X86_REG_RSP;

	bool stores = insn->id == X86_INS_PUSH || (x86->op_count == 2 && op->type == X86_OP_MEM);

	i->flow = x86_flow(d->handle, insn);
	i->reg = x86->op_count && op->type == X86_OP_REG ? (uint16_t)op->reg : 0;
	i->lowers_sp = insn->id == X86_INS_PUSH || (sets_sp && insn->id == X86_INS_SUB);
	i->raises_sp =
	    !i->lowers_sp && (insn->id == X86_INS_POP || insn->id == X86_INS_LEAVE || sets_sp);
	i->adds_registers = insn->id == X86_INS_ADD && op[1].type == X86_OP_REG;
	i->is_padding = insn->id == X86_INS_NOP || insn->id == X86_INS_INT3;
	i->is_locked = insn->bytes[0] == X86_PREFIX_LOCK;
	i->can_be_probed = x86_can_be_probed(insn) && i->flow != FLOW_TRAP;
	for (; op < x86->operands + x86->op_count; op++) {
		i->reads_table |= op->type == X86_OP_MEM && op->mem.index &&
				  insn->id != X86_INS_LEA && !i->is_padding;
		i->stores_saved |= stores && op->type == X86_OP_REG ? d->saved_bits[op->reg] : 0;
		if (op->type == X86_OP_IMM && i->flow != FLOW_NEXT)
			i->target = (uint64_t)op->imm;
		else if (op->type == X86_OP_MEM && op->mem.base == X86_REG_RIP)
			i->data = insn->address + insn->size + (uint64_t)op->mem.disp;
		else if (d->is_fixed && op->type != X86_OP_REG)
			i->data = (uint64_t)(op->type == X86_OP_IMM ? op->imm : op->mem.disp);
	}
}

static enum flow arm64_flow(const cs_insn *insn)
{
	arm64_cc condition = insn->detail->arm64.cc;

	switch (insn->id) {
	case ARM64_INS_RET:
		return FLOW_RETURN;
	case ARM64_INS_B:
		return condition == ARM64_CC_INVALID || condition == ARM64_CC_AL ? FLOW_JUMP
										 : FLOW_BRANCH;
	case ARM64_INS_BR:
		return FLOW_JUMP;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		return FLOW_BRANCH;
	case ARM64_INS_BL:
	case ARM64_INS_BLR:
	case ARM64_INS_SVC:
		return FLOW_CALL;
	case ARM64_INS_BRK:
		return FLOW_TRAP;
	default:
		return FLOW_NEXT;
	}
}

static uint64_t arm64_data(struct decoder *d, const cs_insn *insn)
{
	const cs_arm64 *arm = &insn->detail->arm64;
	const cs_arm64_op *op = arm->operands;

	if (insn->id == ARM64_INS_ADRP) {
		d->page_reg = op[0].reg;
		d->page = (uint64_t)op[1].imm;
	} else if (arm->op_count == 2 && op[1].type == ARM64_OP_IMM &&
		   (insn->id == ARM64_INS_ADR || insn->id == ARM64_INS_LDR ||
		    insn->id == ARM64_INS_LDRSW)) {
		return (uint64_t)op[1].imm;
	} else if (arm->op_count == 2 && op[1].type == ARM64_OP_MEM &&
		   op[1].mem.base == d->page_reg) {
		return d->page + (uint64_t)op[1].mem.disp;
	} else if (insn->id == ARM64_INS_ADD && op[1].reg == d->page_reg &&
		   op[2].type == ARM64_OP_IMM) {
		return d->page + (uint64_t)op[2].imm;
	}
	return 0;
}

static void describe_arm64(struct decoder *d, const cs_insn *insn, struct instruction *i)
{
	const cs_arm64 *arm = &insn->detail->arm64;
	const cs_arm64_op *first = arm->operands, *last = first + arm->op_count - !!arm->op_count;
	bool sets_sp = first->type == ARM64_OP_REG && first->reg == ARM64_REG_SP;
	bool is_exclusive = (pd_load32(insn->bytes) & 0x3f800000) == 0x08000000;

	bool stores =
	    insn->id == ARM64_INS_STP || insn->id == ARM64_INS_STR || insn->id == ARM64_INS_STUR;

	for (const cs_arm64_op *op = first; op <= last; op++) {
		sets_sp |=
		    arm->writeback && op->type == ARM64_OP_MEM && op->mem.base == ARM64_REG_SP;
		i->reads_table |= op->type == ARM64_OP_MEM && op->mem.index;
		i->stores_saved |= stores && op->type == ARM64_OP_REG ? d->saved_bits[op->reg] : 0;
	}
	i->flow = arm64_flow(insn);
	i->reg = first->type == ARM64_OP_REG ? (uint16_t)first->reg : 0;
	i->lowers_sp = sets_sp && (insn->id == ARM64_INS_SUB || stores);
	i->raises_sp = sets_sp && !i->lowers_sp;
	i->adds_registers = insn->id == ARM64_INS_ADD && last->type == ARM64_OP_REG;
	i->is_padding = insn->id == ARM64_INS_NOP;
	i->can_be_probed = !is_exclusive && i->flow != FLOW_TRAP && insn->id != ARM64_INS_SVC &&
			   insn->id != ARM64_INS_MSR;
	if (i->flow == FLOW_NEXT)
		i->data = arm64_data(d, insn);
	else if (last->type == ARM64_OP_IMM && insn->id != ARM64_INS_SVC)
		i->target = (uint64_t)last->imm;
}

uint64_t instructions_decode(const struct binary *b, uint64_t address, uint64_t size,
			     struct instructions *all)
{
	bool is_x86 = b->header.e_machine == EM_X86_64;
	struct pd_cursor code = binary_bytes(b, address, PF_X);
	size_t left = size < pd_left(&code) ? (size_t)size : pd_left(&code);
	struct decoder d = { .is_fixed = b->header.e_type == ET_EXEC };

	if (cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86 ? CS_MODE_64 : CS_MODE_ARM,
		    &d.handle))
		pd_fail("this build of Capstone cannot decode the code of %s", b->path);
	cs_option(d.handle, CS_OPT_DETAIL, CS_OPT_ON);
	for (unsigned reg = 1; reg < (is_x86 ? X86_REG_ENDING : ARM64_REG_ENDING); reg++)
		d.saved_bits[reg] = saved_bit(d.handle, reg);

	cs_insn *insn = cs_malloc(d.handle);

	while (insn && cs_disasm_iter(d.handle, &code.pos, &left, &address, insn)) {
		struct instruction *i = PD_PUSH(*all);

		*i = (struct instruction){ insn->address, .size = (uint8_t)insn->size };
		describe_writes(&d, insn, is_x86, i);
		if (is_x86)
			describe_x86(&d, insn, i);
		else
			describe_arm64(&d, insn, i);
	}
	cs_free(insn, 1);
	cs_close(&d.handle);
	return address;
}
