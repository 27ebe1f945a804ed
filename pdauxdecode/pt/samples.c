#include "pdauxdecode/pt/samples.h"

#include <stdlib.h>

enum {
	PERIOD_DEFAULT = 100000,  /* nanoseconds, as in perf; instructions if there are no times */
	CALLS_OPEN_MAX = 1 << 14, /* past that, the outer half is forgotten */
};

static struct synth_event declare_event(struct synth *a, const char *name, uint64_t config,
					uint64_t period, uint64_t fields)
{
	const struct perf_event_attr *attr = &a->source->attr;
	char *whole = pd_format("%s%s", name,
				attr->exclude_kernel ? ":u"
				: attr->exclude_user ? ":k"
						     : "");
	struct synth_event event = synth_declare_event(a, whole, config, period, fields);

	free(whole);
	return event;
}

void samples_declare_events(struct pt *pt, const struct pd_event *source)
{
	const struct itrace *itrace = pt->ctx->itrace;
	struct synth a = { &pt->ctx->in->meta, source, &pt->ctx->records, 0 };

	if ((itrace->callers || itrace->branches) && !itrace_has(itrace, 'i'))
		pd_misuse("--itrace=%s: g and l add to the samples of i; give that too",
			  itrace->text);
	if (itrace->unit > UNIT_INSTRUCTIONS && !pt->clock.mult)
		pd_fail(
		    "--itrace=%s: the trace has no times; give a period in instructions, such as "
		    "i1000i",
		    itrace->text);
	if (itrace_has(itrace, 'i')) {
		pt->period = itrace->unit ? itrace->period : PERIOD_DEFAULT;
		pt->unit = itrace->unit	    ? itrace->unit
			   : pt->clock.mult ? UNIT_NANOSECONDS
					    : UNIT_INSTRUCTIONS;
		pt->instructions =
		    declare_event(&a, "instructions", PERF_COUNT_HW_INSTRUCTIONS, pt->period,
				  (itrace->callers ? PERF_SAMPLE_CALLCHAIN : 0) |
				      (itrace->branches ? PERF_SAMPLE_BRANCH_STACK : 0));
	}
	pt->branch_kinds = (itrace_has(itrace, 'c') ? BRANCH_CALL : 0) |
			   (itrace_has(itrace, 'r') ? BRANCH_RETURN : 0);
	if (!pt->branch_kinds && itrace_has(itrace, 'b'))
		pt->branch_kinds = BRANCH_JUMP | BRANCH_CALL | BRANCH_RETURN;
	if (pt->branch_kinds)
		pt->branches = declare_event(&a, "branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 1,
					     PERF_SAMPLE_ADDR);
}

static void put(struct flow *f, const struct synth_event *event)
{
	struct aux_context *ctx = f->pt->ctx;

	synth_put_sample(&ctx->records, event,
			 f->now.ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			 &f->now);
	aux_advance(ctx, f->data.queue, f->pt->clock.mult ? f->now.time : 0);
}

static void put_with_history(struct flow *f)
{
	const struct itrace *itrace = f->pt->ctx->itrace;
	const struct history *h = f->history;
	uint64_t chain[1 + ITRACE_DEPTH_MAX];
	struct perf_branch_entry branches[ITRACE_DEPTH_MAX];
	size_t depth = 0, count = 0;

	chain[depth++] = PERF_CONTEXT_USER;
	chain[depth++] = f->now.ip;
	for (size_t n = h->returns.count; n && h->returns.items[n - 1] && depth <= itrace->callers;)
		chain[depth++] = h->returns.items[--n];
	for (; count < itrace->branches && count < h->nr_branches; count++)
		branches[count] = h->branches[(h->nr_branches - 1 - count) % itrace->branches];
	f->now.callchain = (struct pd_items){ (const unsigned char *)chain, depth };
	f->now.branches = (struct pd_items){ (const unsigned char *)branches, count };
	put(f, &f->pt->instructions);
	f->now.callchain = f->now.branches = (struct pd_items){ 0 };
}

/* A sample's period is the instructions since the one before, whatever the unit. */
void samples_put_instructions(struct flow *f, const struct code_block *block, unsigned count)
{
	const struct pt *pt = f->pt;
	uint64_t clock = pt->unit == UNIT_TICKS ? f->cycles : f->now.time;

	f->due = clock - clock % pt->period + pt->period;
	for (unsigned n = 0; n < count; n++) {
		f->unsampled++;
		if (pt->unit == UNIT_INSTRUCTIONS ? f->unsampled < pt->period : n > 0)
			continue;
		f->now.ip = f->ip + block->starts[n];
		f->now.addr = 0;
		f->now.period = f->unsampled;
		f->unsampled = 0;
		if (f->history)
			put_with_history(f);
		else
			put(f, &pt->instructions);
	}
}

void samples_put_branch(struct flow *f, uint64_t from, uint64_t to, enum branch_kind kind)
{
	struct history *h = f->history;

	if (h && h->branches)
		h->branches[h->nr_branches++ % f->pt->ctx->itrace->branches] =
		    (struct perf_branch_entry){ .from = from, .to = to };
	if (f->pt->branch_kinds & kind) {
		f->now.ip = from;
		f->now.addr = to;
		f->now.period = 1;
		put(f, &f->pt->branches);
	}
}

void samples_note_call(struct history *h, uint64_t returns_to)
{
	if (h->returns.count == CALLS_OPEN_MAX) {
		h->returns.count /= 2;
		memmove(h->returns.items, h->returns.items + h->returns.count,
			h->returns.count * sizeof(returns_to));
	}
	*PD_PUSH(h->returns) = returns_to;
}

/* A return may skip frames, as after a longjmp.  One to an unknown caller closes every call. */
void samples_note_return(struct history *h, uint64_t to)
{
	while (h->returns.count && h->returns.items[--h->returns.count] != to)
		continue;
}

static struct history *history_of(struct pt *pt, int32_t tid)
{
	struct history *h = pd_map_get(&pt->histories, (uint32_t)tid);
	uint32_t depth = pt->ctx->itrace->branches;

	if (!h) {
		h = pd_alloc(1, sizeof(*h));
		h->branches = depth ? pd_alloc(depth, sizeof(*h->branches)) : NULL;
		pd_map_set(&pt->histories, (uint32_t)tid, h);
	}
	return h;
}

/*
 * Code outside the filter has returned to ip, or else called or jumped there.  Which calls are then
 * still open is unknown, so they are hidden until one of them is returned to.
 */
static void enter_filter(struct history *h, uint64_t ip)
{
	while (h->returns.count && !h->returns.items[h->returns.count - 1])
		h->returns.count--;
	if (h->returns.count && h->returns.items[h->returns.count - 1] == ip)
		h->returns.count--;
	else
		samples_note_call(h, 0);
}

/* CPUs are decoded one after another, so the thread may have run on one that is not yet decoded. */
void samples_resume(struct flow *f, uint64_t switched_in)
{
	struct aux_context *ctx = f->pt->ctx;

	if (!ctx->itrace->callers && !ctx->itrace->branches)
		return;

	struct history *h = f->history = history_of(f->pt, f->now.tid);
	bool outside = h->left_at == OUTSIDE_FILTER;

	if ((!outside && h->left_at != f->ip) || h->left_number <= f->lost_after ||
	    h->left_time > f->now.time ||
	    threads_ran_undecoded(&ctx->threads, f->now.tid, h->left_time, switched_in))
		h->returns.count = h->nr_branches = 0;
	else if (outside)
		enter_filter(h, f->ip);
	h->left_at = 0;
}

void samples_suspend(struct flow *f, uint64_t ip)
{
	if (f->history) {
		f->history->left_at = ip;
		f->history->left_time = f->now.time;
		f->history->left_number = ++f->pt->stops;
	}
	f->history = NULL;
}

static void free_history(void *history)
{
	struct history *h = history;

	free(h->returns.items);
	free(h->branches);
	free(h);
}

void samples_free(struct pt *pt)
{
	pd_map_free(&pt->histories, free_history);
}
