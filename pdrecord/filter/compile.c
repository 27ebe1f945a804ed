/*
 * The program runs the filter's steps as filter_keeps() does, on a stack of truth values in one
 * register.  A comparison on a field that it cannot see gets the value that favours keeping: true,
 * or false under an odd number of NOTs.
 */
#include "pdrecord/filter/compile.h"

#include <linux/bpf_perf_event.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/stat.h>

#define IN_CONTEXT(member) ((int16_t)offsetof(struct bpf_perf_event_data, member))

#if defined(__x86_64__)
#define IP_OFFSET IN_CONTEXT(regs.rip)
#elif defined(__aarch64__)
#define IP_OFFSET IN_CONTEXT(regs.pc)
#elif defined(__s390x__)
#define IP_OFFSET IN_CONTEXT(regs.psw.addr)
#else
#define IP_OFFSET (-1)
#endif

#define FIRST_PID_NAMESPACE 0xeffffffcU /* its inode, which the kernel fixes */

/* Calls keep the last two. */
enum { RESULT = BPF_REG_0, OPERAND = BPF_REG_1, CONTEXT = BPF_REG_6, STACK = BPF_REG_7 };

static bool sees(enum field field, const struct perf_event_attr *attr)
{
	bool software = attr->type == PERF_TYPE_SOFTWARE;
	struct stat namespace;

	switch (field) {
	case FIELD_IP: /* in a guest, the registers are the host's and the sample is not */
		return IP_OFFSET >= 0 && (software || attr->exclude_guest);
	case FIELD_PID:
	case FIELD_TID: /* the program gets the host's numbers, and a sample has ours */
		return stat("/proc/self/ns/pid", &namespace) == 0 &&
		       namespace.st_ino == FIRST_PID_NAMESPACE;
	case FIELD_ADDR: /* for an event that has none, some kernels leave garbage */
		return IP_OFFSET >= 0 && software &&
		       (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
			attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
			attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	case FIELD_PERIOD: /* it follows the registers, whose size must be known */
		return IP_OFFSET >= 0;
	default:
		return field == FIELD_CPU;
	}
}

static void emit(struct compiled_filter *c, unsigned code, unsigned to, unsigned from,
		 int16_t offset, int32_t number)
{
	*PD_PUSH(c->code) = (struct bpf_insn){ (uint8_t)code, to & 15, from & 15, offset, number };
}

static void with_number(struct compiled_filter *c, unsigned operation, unsigned to, int32_t number)
{
	emit(c, BPF_ALU64 | operation, to, 0, 0, number);
}

static void with_register(struct compiled_filter *c, unsigned operation, unsigned to, unsigned from)
{
	emit(c, BPF_ALU64 | BPF_X | operation, to, from, 0, 0);
}

/* kind is 0 for a plain number. */
static void load_operand(struct compiled_filter *c, unsigned kind, uint64_t value)
{
	emit(c, BPF_LD | BPF_DW, OPERAND, kind, 0, (int32_t)value);
	emit(c, 0, 0, 0, 0, (int32_t)(value >> 32));
}

static void load_field(struct compiled_filter *c, enum field field)
{
	static const int16_t offsets[] = { [FIELD_IP] = IP_OFFSET,
					   [FIELD_ADDR] = IN_CONTEXT(addr),
					   [FIELD_PERIOD] = IN_CONTEXT(sample_period) };

	if (field == FIELD_CPU) {
		emit(c, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_smp_processor_id);
	} else if (field == FIELD_PID || field == FIELD_TID) {
		emit(c, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_current_pid_tgid);
		if (field == FIELD_TID)
			with_number(c, BPF_LSH, RESULT, 32);
		with_number(c, BPF_RSH, RESULT, 32);
	} else {
		emit(c, BPF_LDX | BPF_MEM | BPF_DW, RESULT, CONTEXT, offsets[field], 0);
	}
}

static void push(struct compiled_filter *c, bool value)
{
	with_number(c, BPF_LSH, STACK, 1);
	with_number(c, BPF_OR, STACK, value);
}

static void compare(struct compiled_filter *c, const struct filter_step *step)
{
	static const uint8_t jumps[] = {
		[EQUAL] = BPF_JEQ,	 [UNEQUAL] = BPF_JNE, [AT_MOST] = BPF_JLE,
		[AT_LEAST] = BPF_JGE,	 [BELOW] = BPF_JLT,   [ABOVE] = BPF_JGT,
		[SHARES_BITS] = BPF_JSET
	};

	load_field(c, step->field);
	load_operand(c, 0, step->value);
	push(c, true);
	emit(c, BPF_JMP | BPF_X | jumps[step->operation], RESULT, OPERAND, 1, 0);
	with_number(c, BPF_XOR, STACK, 1);
}

static void fold(struct compiled_filter *c, enum operation operation)
{
	if (operation == NOT) {
		with_number(c, BPF_XOR, STACK, 1);
		return;
	}
	with_register(c, BPF_MOV, OPERAND, STACK);
	with_number(c, operation == AND ? BPF_OR : BPF_AND, OPERAND, operation == AND ? ~1 : 1);
	with_number(c, BPF_RSH, STACK, 1);
	with_register(c, operation == AND ? BPF_AND : BPF_OR, STACK, OPERAND);
}

/* Return 1 to keep the sample, or count it and return 0. */
static void finish(struct compiled_filter *c, int map)
{
	with_number(c, BPF_MOV, RESULT, 1);
	emit(c, BPF_JMP | BPF_JSET, STACK, 0, 4, 1); /* to the exit */
	load_operand(c, BPF_PSEUDO_MAP_VALUE, (uint32_t)map);
	emit(c, BPF_STX | BPF_XADD | BPF_DW, OPERAND, RESULT, 0, 0);
	with_number(c, BPF_MOV, RESULT, 0);
	emit(c, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* For each step, whether an odd number of NOTs is above it.  The caller frees it. */
static bool *find_negated(const struct filter *filter)
{
	bool *negated = pd_alloc(filter->steps.count, sizeof(*negated));
	uint64_t operands = 0; /* a stack of the answers for those still to come */

	for (size_t n = filter->steps.count; n--;) {
		enum operation operation = filter->steps.items[n].operation;

		negated[n] = operands & 1;
		operands = operation == NOT  ? operands ^ 1
			   : operation > NOT ? operands << 1 | negated[n]
					     : operands >> 1;
	}
	return negated;
}

struct compiled_filter filter_compile(const struct filter *filter,
				      const struct perf_event_attr *attr, int map)
{
	struct compiled_filter c = { 0 };
	bool *negated = find_negated(filter);
	uint64_t worst = 1; /* the stack, if all that is seen speaks against the sample */

	with_register(&c, BPF_MOV, CONTEXT, BPF_REG_1);
	with_number(&c, BPF_MOV, STACK, 1);
	for (size_t n = 0; n < filter->steps.count; n++) {
		const struct filter_step *step = &filter->steps.items[n];

		if (step->operation >= NOT) {
			fold(&c, step->operation);
			worst = filter_fold(worst, step->operation);
		} else if (sees(step->field, attr)) {
			compare(&c, step);
			worst = worst << 1 | negated[n];
		} else {
			push(&c, !negated[n]);
			worst = worst << 1 | !negated[n];
			c.unseen = filter_field_name(step->field);
		}
	}
	finish(&c, map);
	if (worst & 1)
		c.code.count = 0;
	free(negated);
	return c;
}
