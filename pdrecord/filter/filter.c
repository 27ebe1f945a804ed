/*
 * Recursive descent turns an expression into steps in postfix order.  They run for each sample on a
 * stack of truth values that is one 64-bit word: a comparison shifts a bit in, and AND and OR fold
 * the lowest two into one.
 */
#include "pdrecord/filter/filter.h"

#include <stdlib.h>

#include "common/cli/suggest.h"

/* Each level holds back at most two results, and they must all fit in a word's bits. */
enum { DEPTH_MAX = 30 };

static const char *const comparisons[] = { "==", "!=", "<=", ">=", "<", ">", "&" };

static const struct {
	const char *name;
	uint64_t needs;
} fields[] = {
	[FIELD_IP] = { "ip", PERF_SAMPLE_IP },
	[FIELD_PID] = { "pid", PERF_SAMPLE_TID },
	[FIELD_TID] = { "tid", PERF_SAMPLE_TID },
	[FIELD_TIME] = { "time", PERF_SAMPLE_TIME },
	[FIELD_ADDR] = { "addr", PERF_SAMPLE_ADDR },
	[FIELD_CPU] = { "cpu", PERF_SAMPLE_CPU },
	[FIELD_PERIOD] = { "period", 0 }, /* a fixed one is in the attr */
};

#define WORD_STOPS " \t\n=!<>&|(),"

static bool take(struct scanner *s, const char *word)
{
	s->at += strspn(s->at, " \t\n");
	return scan_take(s, word);
}

static void emit(struct filter *filter, enum operation operation)
{
	*PD_PUSH(filter->steps) = (struct filter_step){ .operation = (uint8_t)operation };
}

static bool fail_field(struct scanner *s, const char *where, const char *name)
{
	struct pd_suggestions near = { .typed = name };

	for (size_t i = 0; *name && i < PD_COUNT(fields); i++)
		pd_suggestions_offer(&near, fields[i].name);

	char *hint = pd_suggestions_finish(&near);

	scan_fail(s, where, "unknown field \"%s\"%s", name,
		  *hint ? hint : "; expected ip, pid, tid, time, addr, cpu or period");
	free(hint);
	return false;
}

static bool parse_comparison(struct scanner *s, struct filter *filter)
{
	struct filter_step step = { 0 };
	const char *where = s->at;
	char *word = scan_until(s, WORD_STOPS);

	while (step.field < PD_COUNT(fields) && strcmp(word, fields[step.field].name) != 0)
		step.field++;

	bool ok = step.field < PD_COUNT(fields) || fail_field(s, where, word);

	free(word);
	if (!ok)
		return false;
	while (step.operation < PD_COUNT(comparisons) && !take(s, comparisons[step.operation]))
		step.operation++;
	if (step.operation == PD_COUNT(comparisons))
		return scan_fail(s, s->at, "expected one of == != < <= > >= &");
	take(s, "");
	where = s->at;
	word = scan_until(s, WORD_STOPS);
	ok = scan_number(word, &step.value) ||
	     scan_fail(s, where, "expected a number of 64 bits, such as 1000 or 0x3e8");
	free(word);
	filter->needs |= fields[step.field].needs;
	*PD_PUSH(filter->steps) = step;
	return ok;
}

static bool parse_any(struct scanner *s, struct filter *filter, unsigned depth);

static bool parse_operand(struct scanner *s, struct filter *filter, unsigned depth)
{
	bool negated = false;

	while (take(s, "!"))
		negated = !negated;
	if (!take(s, "(")) {
		if (!parse_comparison(s, filter))
			return false;
	} else if (depth == DEPTH_MAX) {
		return scan_fail(s, s->at - 1, "more than %d levels of parentheses", DEPTH_MAX);
	} else if (!parse_any(s, filter, depth + 1) || !take(s, ")")) {
		return scan_fail(s, s->at, "expected &&, || or )");
	}
	if (negated)
		emit(filter, NOT);
	return true;
}

static bool parse_all(struct scanner *s, struct filter *filter, unsigned depth)
{
	bool ok = parse_operand(s, filter, depth);

	while (ok && take(s, "&&")) {
		ok = parse_operand(s, filter, depth);
		emit(filter, AND);
	}
	return ok;
}

static bool parse_any(struct scanner *s, struct filter *filter, unsigned depth)
{
	bool ok = parse_all(s, filter, depth);

	while (ok && take(s, "||")) {
		ok = parse_all(s, filter, depth);
		emit(filter, OR);
	}
	return ok;
}

/* As in perf, a comma joins whole expressions that must all hold. */
bool filter_parse(struct scanner *s, struct filter *filter)
{
	do {
		bool joined = filter->steps.count > 0;

		if (!parse_any(s, filter, 0))
			return false;
		if (joined)
			emit(filter, AND);
	} while (take(s, ","));
	return !*s->at || scan_fail(s, s->at, "expected && or ||");
}

static bool compare(const struct filter_step *step, uint64_t field)
{
	switch (step->operation) {
	case EQUAL:
		return field == step->value;
	case UNEQUAL:
		return field != step->value;
	case AT_MOST:
		return field <= step->value;
	case AT_LEAST:
		return field >= step->value;
	case BELOW:
		return field < step->value;
	case ABOVE:
		return field > step->value;
	default:
		return field & step->value;
	}
}

uint64_t filter_fold(uint64_t stack, enum operation operation)
{
	if (operation == NOT)
		return stack ^ 1;
	return operation == AND ? stack >> 1 & (stack | ~UINT64_C(1)) : stack >> 1 | (stack & 1);
}

const char *filter_field_name(enum field field)
{
	return fields[field].name;
}

bool filter_keeps(const struct filter *filter, const struct pd_sample *sample)
{
	const uint64_t values[] = {
		[FIELD_IP] = sample->ip,
		[FIELD_PID] = (uint32_t)sample->pid,
		[FIELD_TID] = (uint32_t)sample->tid,
		[FIELD_TIME] = sample->time,
		[FIELD_ADDR] = sample->addr,
		[FIELD_CPU] = (uint32_t)sample->cpu,
		[FIELD_PERIOD] = sample->period,
	};
	uint64_t stack = 1; /* of results, with the latest in bit 0 */

	for (size_t i = 0; i < filter->steps.count; i++) {
		const struct filter_step *step = &filter->steps.items[i];

		stack = step->operation >= NOT ? filter_fold(stack, step->operation)
					       : stack << 1 | compare(step, values[step->field]);
	}
	return stack & 1;
}
