/*
 * The parts of the Intel PT decoder.  Each queue has a flow: reassembly.c joins the queue's
 * buffers, flow.c follows the result through the code, and samples.c makes samples along the way.
 */
#pragma once

#include "pdauxdecode/auxtrace/decoder.h"
#include "pdauxdecode/auxtrace/synth.h"
#include "pdauxdecode/pt/address_spaces.h"
#include "pdauxdecode/pt/blocks.h"

enum { RETURNS_KEPT = 64, MAPPINGS_KEPT = 4 }; /* the processor keeps 64 returns too */

enum gap_cause {
	GAP_OVERFLOW,
	GAP_LOST_DATA,
	GAP_KERNEL,
	GAP_NO_CODE,
	GAP_NO_CALL,
	GAP_MISMATCH,
	GAP_CAUSES
};

/* Stands for the address at which a thread resumes, after it has left an address filter. */
#define OUTSIDE_FILTER UINT64_MAX

/* What the trace has shown of a thread, for --itrace=g and l. */
struct history {
	uint64_t left_at, left_time; /* where and when its trace last stopped */
	uint64_t left_number;	     /* the number of that stop, counted over all threads */
	PD_ARRAY(uint64_t) returns;  /* of the calls that are open; 0 for one that was not traced */
	struct perf_branch_entry *branches; /* a ring */
	uint64_t nr_branches;
};

struct buffer_start {
	uint64_t at;	 /* its position among all the bytes that the tail has had */
	uint64_t offset; /* in the input */
};

/* A queue's data from its last sync point on. */
struct tail {
	struct pd_buffer bytes;
	size_t whole;	  /* how many of those can be decoded without the next buffer */
	uint64_t dropped; /* how many bytes have left the front */
	PD_ARRAY(struct buffer_start) buffers; /* the last one followed, and those waiting */
	uint64_t reread, next_reread;	       /* bytes read twice so far, and next time */
	uint64_t position;	   /* expected of the next buffer, unless it is a snapshot */
	struct pd_buffer snapshot; /* the previous snapshot */
};

/* One queue's trace, as far as it has been followed. */
struct flow {
	struct pt *pt;
	struct aux_data data; /* the last buffer, whose bytes are no longer valid */
	struct tail tail;

	struct pt_query_decoder *decoder; /* this and the next four only during flow_follow() */
	size_t buffer;			  /* the index of the tail's buffer with the last damage */
	int status;
	struct pt_event event;
	bool has_event;

	bool running; /* ip is known, and is the next instruction's */
	uint64_t ip;
	enum pt_exec_mode mode;
	uint64_t returns[RETURNS_KEPT], nr_returns; /* a ring, for compressed returns */
	uint64_t away_from; /* where it resumes after calls that are not followed, or 0 */
	int32_t away_tid;
	bool in_kernel;
	struct mapping mappings[MAPPINGS_KEPT]; /* the latest first */

	struct pd_sample now; /* the thread, CPU and time */
	uint64_t cycles;
	struct history *history; /* NULL without --itrace=g or l */
	uint64_t lost_after;	 /* the number of the last stop before data was last lost */
	uint64_t unsampled, due; /* instructions since the last sample; the time of the next */
};

struct pt {
	struct aux_context *ctx;
	struct pt_config config;   /* without begin and end */
	struct pd_time_conv clock; /* all zero if the trace has no times */
	bool snapshots;
	bool has_kernel; /* the kernel was traced too */
	struct address_spaces spaces;
	struct blocks blocks;
	PD_ARRAY(struct flow *) flows; /* by queue; may be NULL */

	struct synth_event instructions, branches;
	uint64_t period;
	enum period_unit unit;
	unsigned branch_kinds;	 /* the kinds of branch that give samples */
	struct pd_map histories; /* by tid */
	uint64_t stops;

	uint64_t executed, gaps[GAP_CAUSES];
};

/* reassembly.c */

/* Add a queue's next buffer.  It is copied, and may be followed only when more has come. */
void reassembly_add(struct flow *f, const struct aux_data *data);

void reassembly_finish(struct flow *f); /* follow what is left, and free f->tail */

/* snapshot.c */

/*
 * How many of the later snapshot's first bytes come before the end of the earlier one, or 0 if the
 * two do not overlap.  The earlier one must have no padding.  A snapshot's position is only the
 * ring's head, so their bytes are compared, from the later one's first sync point on.
 */
size_t snapshot_overlap(struct pd_cursor earlier, struct pd_cursor later);

/* flow.c */

/* Follow the first f->tail.whole bytes, skipping the `seen` query results followed before. */
void flow_follow(struct flow *f, uint64_t seen);

/* How many query results those bytes hold, or UINT64_MAX if they are damaged. */
uint64_t flow_count_results(struct flow *f);

/* flow_state.c */

/* Start running at ip, unless that is in the kernel. */
void flow_begin(struct flow *f, uint64_t ip);
uint64_t flow_find_thread(struct flow *f); /* fills in f->now; returns the switch's time */

/* Tracing has stopped.  After flow_leave(), calls and returns go on that cannot be followed. */
void flow_stop(struct flow *f, uint64_t resumes_at);
void flow_leave(struct flow *f, uint64_t resumes_at);

/* Also writes a record under --itrace=e. */
void flow_count_gap(struct flow *f, enum gap_cause cause);

/*
 * Wait for the trace's next address.  flow_lose() counts a gap, and flow_reset() is for missing
 * data, after which no thread's stack can be trusted.
 */
void flow_lose(struct flow *f, enum gap_cause cause);
void flow_reset(struct flow *f);

static inline bool flow_is_kernel(const struct flow *f, uint64_t ip)
{
	return ip >> 63 && f->pt->has_kernel;
}

/* The target of a compressed return, or 0 if no open call is known. */
static inline uint64_t flow_expected_return(const struct flow *f)
{
	return f->nr_returns ? f->returns[(f->nr_returns - 1) % RETURNS_KEPT] : 0;
}

/* -D: Intel PT packets as text. */

void dump_pt(FILE *out, struct pd_reader *in, const struct aux_data *data);
