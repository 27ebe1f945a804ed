/* Recovering an unknown frame pointer by searching the stack dump. */
#include "pdhist/unwind/code_analysis.h"

enum { FP = 6, SP = 7, WORD = 8 }; /* by DWARF's numbers */
enum { ARGUMENTS_MAX = 32 };	   /* the bytes that most calls push, if they push any */
enum { STEPS_MAX = 1 << 16 };	   /* for all the trials of one search */

struct search {
	struct code_analysis *analysis;
	struct stepper stepper;
	const struct unwind_state *from;
	bool exact;
	size_t steps;
};

/* The result of unwinding with one candidate for the frame pointer. */
struct trial {
	enum call_match call; /* for the call that made the candidate frame */
	size_t callers;
	bool whole, cut; /* plausible calls led to the outermost frame, or to the dump's end */
};

static struct trial try_value(struct search *search, uint64_t fp)
{
	struct unwind_state s = *search->from;
	struct trial t = { .call = CALL_NONE };
	bool exact = search->exact;

	unwind_set_register(&s, FP, fp);
	while (search->steps++ < STEPS_MAX) {
		uint64_t callee = s.pc - !exact;
		enum trial_step step = search->stepper.step(search->stepper.context, &s, &exact);

		if (step != TRIAL_CALLER) {
			t.whole = step == TRIAL_OUTERMOST;
			t.cut = !t.whole && s.cut;
			break;
		}

		enum call_match call =
		    exact ? CALL_POSSIBLE : code_match_call(search->analysis, s.pc, callee);

		if (call == CALL_NONE) { /* no call precedes a signal's trampoline */
			struct unwind_state next = s;
			bool interrupted = false;

			if (search->stepper.step(search->stepper.context, &next, &interrupted) ==
				TRIAL_CALLER &&
			    interrupted)
				call = CALL_POSSIBLE;
		}
		if (!t.callers++)
			t.call = call;
		if (call < CALL_POSSIBLE)
			break;
	}
	return t;
}

/*
 * Try each word in a range as the frame pointer.  Stale frames lie below the live one, so the
 * lowest candidate that unwinds to the end is taken only if none above it is as well supported.  A
 * candidate that only the outermost frame's indirect call supports does not count against it: that
 * call is made once, so any stale frame below its callee would unwind through that callee.
 */
static bool scan(struct search *search, uint64_t from, uint64_t range, uint64_t *found)
{
	struct unwind_state s = *search->from;
	enum call_match best = CALL_NONE;

	for (uint64_t fp = from, link; fp - from <= range && unwind_read_word(&s, fp + WORD, &link);
	     fp += WORD) {
		if (!dso_has_code(space_find(search->analysis->space, link - 1)->dso))
			continue;

		struct trial t = try_value(search, fp);

		if (!t.whole)
			continue;
		if (best == CALL_NONE) {
			best = t.call;
			*found = fp;
		} else if (t.call == CALL_CERTAIN || (best != CALL_CERTAIN && t.callers > 1)) {
			return false;
		}
	}
	return best != CALL_NONE && search->steps < STEPS_MAX;
}

bool fp_search(struct code_analysis *e, struct stepper stepper, struct unwind_state *s, bool exact)
{
	struct search search = { .analysis = e, .stepper = stepper, .from = s, .exact = exact };
	struct x86_frame frame = code_frame_layout(e, s->pc - !exact);
	uint64_t fp = s->registers[SP] + frame.size, found = fp, link;
	bool shown = false;

	if (!unwind_read_word(s, fp + WORD, &link))
		return false;
	if (frame.fixed && frame.slack) {
		shown = scan(&search, fp, frame.slack - 1, &found);
	} else if (frame.fixed) {
		struct trial t = try_value(&search, fp);

		shown = t.whole || (t.cut && t.callers) || t.call == CALL_CERTAIN;
	}
	/* The padding of the first call's arguments may have been counted as part of the frame. */
	uint64_t lowest = frame.size ? fp - WORD : fp;

	if (!shown && frame.fixed)
		shown = scan(&search, lowest, WORD + frame.slack + ARGUMENTS_MAX, &found);
	if (!shown && !scan(&search, lowest, UINT64_MAX, &found))
		return false;
	unwind_set_register(s, FP, found);
	return true;
}
