/* From the instructions and branches of a flow to the samples that --itrace asks for. */
#pragma once

#include "pdauxdecode/pt/pt.h"

/* As perf sees it, the start of a trace is a return, and an interruption is a call. */
enum branch_kind { BRANCH_JUMP = 1, BRANCH_CALL = 2, BRANCH_RETURN = 4 };

void samples_declare_events(struct pt *pt,
			    const struct pd_event *source); /* exits 2 at a bad --itrace */
void samples_free(struct pt *pt);

void samples_put_instructions(struct flow *f, const struct code_block *block, unsigned count);
void samples_put_branch(struct flow *f, uint64_t from, uint64_t to, enum branch_kind kind);

/* The first count instructions of the block at f->ip have run. */
static inline void samples_execute(struct flow *f, const struct code_block *block, unsigned count)
{
	struct pt *pt = f->pt;

	pt->executed += count;
	if (pt->unit == UNIT_INSTRUCTIONS ? f->unsampled + count >= pt->period
	    : pt->unit == UNIT_TICKS	  ? f->cycles >= f->due
					  : pt->unit == UNIT_NANOSECONDS && f->now.time >= f->due)
		samples_put_instructions(f, block, count);
	else
		f->unsampled += count;
}

/* `from` or `to` is 0 if it lies outside the trace. */
static inline void samples_branch(struct flow *f, uint64_t from, uint64_t to, enum branch_kind kind)
{
	if (f->pt->branch_kinds & kind || f->history)
		samples_put_branch(f, from, to, kind);
}

void samples_note_call(struct history *h, uint64_t returns_to);
void samples_note_return(struct history *h, uint64_t to);

/*
 * The thread of f->now resumes at f->ip, or is suspended and will resume at ip.  Its stack and last
 * branches survive only if nothing can have been missed in between.
 */
void samples_resume(struct flow *f, uint64_t switched_in);
void samples_suspend(struct flow *f, uint64_t ip);
