/* How a flow begins, stops and gets lost, and which calls stay open meanwhile. */
#include "pdauxdecode/pt/pt.h"
#include "pdauxdecode/pt/samples.h"

static void drop(struct flow *f)
{
	samples_suspend(f, 0);
	f->running = false;
	f->nr_returns = 0;
}

void flow_reset(struct flow *f)
{
	drop(f);
	f->lost_after = f->pt->stops; /* any thread may have run in data that is missing */
}

void flow_count_gap(struct flow *f, enum gap_cause cause)
{
	static const struct {
		int32_t code; /* perf's */
		const char *text;
	} errors[] = { [GAP_OVERFLOW] = { 7, "Overflow packet" },
		       [GAP_LOST_DATA] = { 8, "Lost trace data" },
		       [GAP_KERNEL] = { 5, "No code at this address" },
		       [GAP_NO_CALL] = { 6, "A return whose call was not followed" },
		       [GAP_NO_CODE] = { 5, "No code at this address" },
		       [GAP_MISMATCH] = { 6, "The trace does not fit the code" } };

	f->pt->gaps[cause]++;
	f->now.ip = f->ip;
	if (itrace_has(f->pt->ctx->itrace, 'e'))
		aux_put_error(f->pt->ctx, errors[cause].code, &f->now, errors[cause].text);
}

void flow_lose(struct flow *f, enum gap_cause cause)
{
	flow_count_gap(f, cause);
	drop(f);
}

uint64_t flow_find_thread(struct flow *f)
{
	uint64_t time = f->pt->clock.mult || f->data.cpu >= 0 ? f->now.time : UINT64_MAX;
	uint64_t since = aux_find_thread(f->pt->ctx, &f->data, -1, time, &f->now);

	if (!f->pt->clock.mult) /* so that its samples come after all its mappings */
		f->now.time = spaces_last_change(&f->pt->spaces, f->now.pid) + 1;
	memset(f->mappings, 0, sizeof(f->mappings));
	return since;
}

/* After calls that were not followed, the open ones are known only if the same thread is back. */
static void come_back(struct flow *f)
{
	if (f->away_tid != f->now.tid || (f->away_from != OUTSIDE_FILTER && f->away_from != f->ip))
		f->nr_returns = 0;
	else if (f->away_from == OUTSIDE_FILTER && flow_expected_return(f) == f->ip)
		f->nr_returns -= f->nr_returns > 0;
	f->away_from = 0;
}

void flow_begin(struct flow *f, uint64_t ip)
{
	samples_suspend(f, 0);
	f->ip = ip;
	f->in_kernel = flow_is_kernel(f, ip);
	f->running = !f->in_kernel;
	if (!f->running)
		return;
	samples_resume(f, flow_find_thread(f));
	if (f->away_from)
		come_back(f);
	samples_branch(f, 0, ip, BRANCH_RETURN);
}

void flow_stop(struct flow *f, uint64_t resumes_at)
{
	samples_suspend(f, resumes_at);
	f->running = f->has_event = false;
}

void flow_leave(struct flow *f, uint64_t resumes_at)
{
	f->away_from = resumes_at;
	f->away_tid = f->now.tid;
	flow_stop(f, resumes_at);
}
