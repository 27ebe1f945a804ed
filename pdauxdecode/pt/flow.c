/*
 * Follows a trace through the code.  libipt's query decoder gives only results: which way a
 * conditional branch went, where an indirect one led, and events.  The blocks of code say which
 * query comes next.  An event is held until the flow reaches its address.  When the flow is lost,
 * results are discarded until one gives an address that has code.
 */
#include <sys/param.h>

#include "pdauxdecode/pt/pt.h"
#include "pdauxdecode/pt/samples.h"

/* A longer run of direct branches than this must be a loop that the trace did not take. */
enum { UNQUERIED_MAX = 4096 };

static uint64_t input_offset(struct flow *f)
{
	const struct buffer_start *buffers = f->tail.buffers.items;
	uint64_t at = 0;

	pt_qry_get_offset(f->decoder, &at);
	at += f->tail.dropped;
	while (f->buffer + 1 < f->tail.buffers.count && buffers[f->buffer + 1].at <= at)
		f->buffer++;
	return buffers[f->buffer].offset + (MAX(at, buffers[f->buffer].at) - buffers[f->buffer].at);
}

/* A packet has only the low 56 bits of the cycles. */
static void set_time(struct flow *f, uint64_t cycles)
{
	const uint64_t top = UINT64_C(0xff) << 56;

	if (!f->pt->clock.mult || cycles <= f->cycles)
		return;
	f->cycles = cycles;
	cycles |= f->data.reference & top;
	f->now.time = MAX(f->now.time, pd_time_of_cycles(&f->pt->clock, cycles));
}

/* If f->ip is in the kernel, stop the flow and expect it to resume at `from`. */
static inline bool stops_at_kernel(struct flow *f, uint64_t from)
{
	if (!flow_is_kernel(f, f->ip))
		return false;
	f->in_kernel = true;
	flow_count_gap(f, GAP_KERNEL);
	flow_leave(f, from);
	return true;
}

/* Move the mapping of f->ip to the front of the flow's cache. */
static void find_mapping(struct flow *f)
{
	struct mapping *m = f->mappings;
	size_t n = 1;

	while (n + 1 < MAPPINGS_KEPT && f->ip - m[n].start >= m[n].size)
		n++;

	struct mapping found = f->ip - m[n].start < m[n].size
				   ? m[n]
				   : spaces_find(&f->pt->spaces, f->now.pid, f->now.time, f->ip);

	memmove(m + 1, m, n * sizeof(*m));
	*m = found;
	f->now.time = MAX(f->now.time, found.since);
}

/*
 * The block at f->ip, or NULL if there is no code.  Each block caches its successors, which spares
 * a hash lookup and a ninth of the decoding time.
 */
static inline __attribute__((always_inline)) struct code_block *
find_block(struct flow *f, size_t before, bool branched)
{
	struct pt *pt = f->pt;
	const struct mapping *m = f->mappings;

	if (f->ip - m->start >= m->size)
		find_mapping(f);
	if (!m->file)
		return NULL;

	uint64_t offset = f->ip - m->start + m->offset;
	bool chained = before < pt->blocks.all.count;
	struct code_block *block =
	    chained ? &pt->blocks.all.items[pt->blocks.all.items[before].successors[branched]]
		    : NULL;

	if (!block || block->offset != offset || block->file != m->file->number ||
	    block->mode != f->mode) {
		uint32_t number =
		    blocks_find(&pt->blocks, &pt->spaces.files, m->file, offset, f->mode);

		if (chained)
			pt->blocks.all.items[before].successors[branched] = number;
		block = &pt->blocks.all.items[number];
	}
	return block->count ? block : NULL;
}

/*
 * The flow is lost, and a branch has gone to ip.  If there is no code there either, the same gap
 * goes on, and is not counted again.
 */
static void resume_after_gap(struct flow *f, uint64_t ip)
{
	if (!f->in_kernel && !flow_is_kernel(f, ip)) {
		f->ip = ip;
		flow_find_thread(f);
		if (!find_block(f, SIZE_MAX, false))
			return;
	}
	flow_begin(f, ip);
}

/* The address of the instruction that an event precedes, or 0 if it has none. */
static uint64_t address_of(const struct pt_event *e)
{
	if (e->type == ptev_async_disabled)
		return e->variant.async_disabled.at;
	if (e->type == ptev_async_branch)
		return e->variant.async_branch.from;
	if (!e->status_update || e->ip_suppressed)
		return 0;
	/* A sync point restates the mode and, since libipt 2.1, that tracing is enabled. */
	if (e->type == ptev_enabled)
		return e->variant.enabled.ip;
	return e->type == ptev_exec_mode ? e->variant.exec_mode.ip : 0;
}

static void apply_event(struct flow *f)
{
	const struct pt_event *e = &f->event;

	f->has_event = false;
	if (e->has_tsc)
		set_time(f, e->tsc);
	if (e->type == ptev_enabled) {
		if (!f->running || !e->status_update)
			flow_begin(f, e->variant.enabled.ip);
	} else if (e->type == ptev_overflow) {
		flow_count_gap(f, GAP_OVERFLOW);
		flow_reset(f);
		if (!e->ip_suppressed)
			flow_begin(f, e->variant.overflow.ip);
	} else if (e->type == ptev_exec_mode) {
		f->mode = e->variant.exec_mode.mode;
		if (!f->running && address_of(e))
			flow_begin(f, address_of(e));
	} else if (f->running && e->type == ptev_async_branch && !e->ip_suppressed) {
		samples_branch(f, f->ip, e->variant.async_branch.to, BRANCH_CALL);
		f->ip = e->variant.async_branch.to;
		stops_at_kernel(f, e->variant.async_branch.from);
	} else if (f->running && (e->type == ptev_async_disabled || e->type == ptev_async_branch)) {
		samples_branch(f, f->ip, 0, BRANCH_CALL);
		flow_stop(f, f->ip);
	} else if (e->type == ptev_async_branch && !e->ip_suppressed) {
		resume_after_gap(f, e->variant.async_branch.to);
	}
}

static bool event_is_due(const struct flow *f)
{
	uint64_t address = address_of(&f->event);

	return !f->running || (address ? address == f->ip : f->event.type != ptev_disabled);
}

/* If the event that is held happens within the block, run up to there. */
static bool run_to_event(struct flow *f, const struct code_block *block)
{
	uint64_t address = address_of(&f->event);

	for (unsigned n = 1; address && n < block->count; n++) {
		if (f->ip + block->starts[n] == address) {
			samples_execute(f, block, n);
			f->ip = address;
			return true;
		}
	}
	return false;
}

/*
 * Ask the trace where the block's last instruction goes.  The status is negative if the trace has
 * no such result.  For a compressed return, *to is 0 if its call is unknown, and *taken is 0 if the
 * trace does not fit the code.
 */
static int query(struct flow *f, const struct code_block *block, uint64_t end, uint64_t *to,
		 int *taken)
{
	if (block->last_class == ptic_cond_jump) {
		int status = pt_qry_cond_branch(f->decoder, taken);

		*to = *taken ? *to : end;
		return status;
	}
	if (block->last_class == ptic_return) {
		int status = pt_qry_cond_branch(f->decoder, taken);

		if (status != -pte_bad_query) {
			*to = flow_expected_return(f);
			return status;
		}
	}
	*taken = 1;
	return pt_qry_indirect_branch(f->decoder, to);
}

static inline void put_branch(struct flow *f, const struct code_block *block, uint64_t to)
{
	samples_branch(f, f->ip + block->starts[block->count - 1], to,
		       block->last_class == ptic_call || !to ? BRANCH_CALL
		       : block->last_class == ptic_return    ? BRANCH_RETURN
							     : BRANCH_JUMP);
}

static inline void track_calls(struct flow *f, const struct code_block *block, uint64_t end,
			       uint64_t to)
{
	/* A call to the next instruction only fetches its address. */
	if (block->last_class == ptic_call && to != end) {
		f->returns[f->nr_returns++ % RETURNS_KEPT] = end;
		if (f->history)
			samples_note_call(f->history, end);
	} else if (block->last_class == ptic_return) {
		f->nr_returns -= f->nr_returns > 0;
		if (f->history)
			samples_note_return(f->history, to);
	}
}

/*
 * Tracing is disabled at the end of the block.  If that is a near branch, it has left an address
 * filter.  A call then stays open until the trace returns to it, and a return closes no known call.
 */
static void run_to_disable(struct flow *f, const struct code_block *block, uint64_t end)
{
	uint64_t to = f->event.ip_suppressed ? 0 : f->event.variant.disabled.ip;

	samples_execute(f, block, block->count);
	put_branch(f, block, to);
	if (block_ends_far(block)) {
		flow_stop(f, end);
		return;
	}
	if (block->last_class == ptic_call)
		track_calls(f, block, end, to);
	flow_leave(f, OUTSIDE_FILTER);
}

/* Tracing ends at the first branch that needs a query, or at a direct one to the event's IP. */
static bool disables(const struct flow *f, bool needs_query, uint64_t to)
{
	return f->has_event && f->event.type == ptev_disabled &&
	       (needs_query || (!f->event.ip_suppressed && f->event.variant.disabled.ip == to));
}

static void note_time(struct flow *f)
{
	uint64_t cycles;

	if (f->pt->clock.mult && pt_qry_time(f->decoder, &cycles, NULL, NULL) >= 0)
		set_time(f, cycles);
}

/* As query(), but returns false if the flow cannot go on. */
static bool take_result(struct flow *f, const struct code_block *block, uint64_t end, uint64_t *to,
			int *taken)
{
	int status = f->has_event ? -pte_bad_query : query(f, block, end, to, taken);

	if (status == -pte_bad_query) {
		flow_lose(f, GAP_MISMATCH);
		return false;
	}
	f->status = status;
	if (status < 0)
		return false;
	if (status & pts_ip_suppressed || (block->last_class == ptic_return && !*taken)) {
		flow_lose(f, GAP_MISMATCH);
		return false;
	}
	if (!*to && block->last_class == ptic_return) {
		samples_execute(f, block, block->count);
		flow_lose(f, GAP_NO_CALL);
		return false;
	}
	return true;
}

/* Run blocks until there is an event to see to, the data ends, or the flow is lost. */
static void run(struct flow *f)
{
	size_t before = SIZE_MAX;
	int taken = 0;

	for (unsigned unqueried = 0; f->has_event ? !event_is_due(f) : !f->status;) {
		const struct code_block *block = find_block(f, before, taken);

		if (!block || unqueried++ == UNQUERIED_MAX) {
			flow_lose(f, block ? GAP_MISMATCH : GAP_NO_CODE);
			return;
		}
		if (f->has_event && run_to_event(f, block))
			return;

		uint64_t end = f->ip + block->starts[block->count];
		uint64_t to = end + (uint64_t)(int64_t)block->displacement;
		bool needs_query = block->last_class == ptic_cond_jump ||
				   (block->last_class != ptic_other && !block->direct);

		taken = block->last_class != ptic_other;
		if (taken && disables(f, needs_query, to)) {
			run_to_disable(f, block, end);
			return;
		}
		if (needs_query && !take_result(f, block, end, &to, &taken))
			return;
		samples_execute(f, block, block->count);
		if (taken) {
			put_branch(f, block, to);
			track_calls(f, block, end, to);
		}
		f->ip = to;
		if (needs_query) {
			unqueried = 0;
			note_time(f);
			if (stops_at_kernel(f, end))
				return;
		}
		before = (size_t)(block - f->pt->blocks.all.items);
	}
}

/* Take the next result of any type, and return the new status.  A branch's target sets *to. */
static int take_any(struct pt_query_decoder *decoder, int status, uint64_t *to)
{
	struct pt_event event;
	int taken;

	if (status & pts_event_pending)
		return pt_qry_event(decoder, &event, sizeof(event));
	status = pt_qry_cond_branch(decoder, &taken);
	return status == -pte_bad_query ? pt_qry_indirect_branch(decoder, to) : status;
}

static int discard(struct pt_query_decoder *decoder, int status)
{
	return take_any(decoder, status, &(uint64_t){ 0 });
}

static void seek(struct flow *f)
{
	uint64_t to = 0;

	f->status = take_any(f->decoder, f->status, &to);
	if (f->status >= 0 && !(f->status & pts_ip_suppressed) && to) {
		note_time(f);
		resume_after_gap(f, to);
	}
}

static bool has_more(int status)
{
	return status >= 0 && (status & pts_event_pending || !(status & pts_eos));
}

static struct pt_query_decoder *open_tail(const struct flow *f, int *status)
{
	struct pt_config config = f->pt->config;

	config.begin = f->tail.bytes.data;
	config.end = config.begin + f->tail.whole;

	struct pt_query_decoder *decoder = pt_qry_alloc_decoder(&config);
	uint64_t ip;

	if (!decoder)
		pd_fail("out of memory");
	*status = pt_qry_sync_forward(decoder, &ip);
	return decoder;
}

uint64_t flow_count_results(struct flow *f)
{
	uint64_t count = 0;
	int status;
	struct pt_query_decoder *decoder = open_tail(f, &status);

	while (has_more(status)) {
		status = discard(decoder, status);
		count += status >= 0;
	}
	pt_qry_free_decoder(decoder);
	return status < 0 && status != -pte_eos ? UINT64_MAX : count;
}

/* Go on at the next sync point.  False if there is none. */
static bool recover(struct flow *f)
{
	uint64_t before = 0, after = 0, ip;

	AUX_SKIP(f->pt->ctx, input_offset(f), "skipped Intel PT data up to the next sync point: %s",
		 pt_errstr(pt_errcode(f->status)));
	flow_reset(f);
	pt_qry_get_sync_offset(f->decoder, &before);
	f->status = pt_qry_sync_forward(f->decoder, &ip);
	pt_qry_get_sync_offset(f->decoder, &after);
	return f->status >= 0 || after > before;
}

void flow_follow(struct flow *f, uint64_t seen)
{
	f->buffer = 0;
	f->decoder = open_tail(f, &f->status);
	for (; seen && has_more(f->status); seen--)
		f->status = discard(f->decoder, f->status);
	while (f->has_event || has_more(f->status) || (f->status < 0 && f->status != -pte_eos)) {
		f->status &= f->status < 0 ? ~0 : ~pts_ip_suppressed;
		if (f->has_event && event_is_due(f)) {
			apply_event(f);
		} else if (!f->has_event && f->status < 0) {
			if (!recover(f))
				break;
		} else if (!f->has_event && f->status & pts_event_pending) {
			f->status = pt_qry_event(f->decoder, &f->event, sizeof(f->event));
			f->has_event = f->status >= 0;
		} else if (f->running) {
			run(f);
		} else {
			seek(f);
		}
	}
	pt_qry_free_decoder(f->decoder);
	f->decoder = NULL;
	aux_advance(f->pt->ctx, f->data.queue, f->pt->clock.mult ? f->now.time : 0);
}
