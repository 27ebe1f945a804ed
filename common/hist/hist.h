/*
 * A histogram in memory: named rows that need no binaries.  Strings, objects, frames and stack
 * nodes are interned, so equal things have equal numbers; number 0 of each stands for none.
 * Adding to a table may move it, and with it any string that was lent.
 */
#pragma once

#include "common/base/index.h"
#include "common/base/memory.h"
#include "common/hist/distribution.h"
#include "common/hist/keys.h"
#include "common/record/loss_counters.h"
#include "common/record/timing.h"

enum pd_hist_flag {
	PD_HIST_STACKS = 1 << 0,   /* rows have stacks, and all frames have dso and symbol */
	PD_HIST_CHILDREN = 1 << 1, /* inclusive costs are wanted; they follow from the stacks */
	PD_HIST_BRANCHES = 1 << 2, /* rows count branches, not samples */
	PD_HIST_SAMPLES = 1 << 3, /* a row per sample, in time order; more histograms continue it */
	PD_HIST_INTERVAL = 1 << 4,   /* one of a series, for the time from start to end */
	PD_HIST_HOSTS = 1 << 5,	     /* merged from several hosts, so the header names only one */
	PD_HIST_INCOMPLETE = 1 << 6, /* an input was damaged, cut short or left out */
	PD_HIST_DETAIL = 1 << 7,  /* rows have thread and slice, and their own frames all fields */
	PD_HIST_LATENCY = 1 << 8, /* rows of calls and waits have distributions */
};

enum pd_object_kind { PD_OBJECT_USER, PD_OBJECT_KERNEL, PD_OBJECT_JIT };

struct pd_object {
	uint32_t name, path, build_id; /* strings; the id is in hexadecimal */
	uint32_t kind;
};

enum pd_frame_flag {
	PD_FRAME_INLINED = 1 << 0,
	PD_FRAME_FILTERED = 1 << 1, /* a filter excludes it: it gives no row of its own */
};

/* What the keys did not ask for is 0. */
struct pd_frame {
	uint64_t addr;	   /* as the object's own symbols count; as sampled if there is no object */
	uint64_t function; /* where that begins, in this build of the object; 0 if unknown */
	uint32_t object;
	uint32_t symbol, file; /* strings */
	uint32_t line;
	uint32_t flags;
	uint32_t symbol_offset; /* of addr from the symbol's start */
	uint32_t variant; /* a string: the parameters or source file, which tell namesakes apart */
	uint32_t size;	  /* of a function that has no symbol, but is known by its unwind entry */
	/* With detail: the line in the function itself, so that of the call if code was inlined. */
	uint32_t site_file, site_line;
};

#define PD_WOKEN_BY "[woken by " /* begins the name of the frame before a waker's frames */

/* A stack is its innermost node.  A node's caller has a lower number than it has. */
struct pd_node {
	uint32_t caller, frame;
};

static inline uint64_t pd_node_hash(struct pd_node node) /* in node_index */
{
	return pd_hash(0, (uint64_t)node.caller << 32 | node.frame);
}

typedef uint32_t pd_field_TEXT, pd_field_STATE, pd_field_VERDICT;
typedef int32_t pd_field_NUMBER;
#define PD_ROW_FIELD(id, name, alias, heading, type, bit) pd_field_##type name;

/*
 * What the keys did not ask for is 0.  Rows that differ only in stack, mode or the details of a
 * frame have the same keys, so a view adds them up.
 */
struct pd_row {
	uint64_t samples, period;   /* the sums; a call's period is its self time */
	uint64_t nested, recursive; /* of calls: the sums of struct pd_nesting */
	uint64_t time;		    /* from here to mode is the row's identity */
	uint32_t event;
	uint32_t frame;	 /* where the sample hit, or where the branch went */
	uint32_t source; /* the frame that the branch left */
	uint32_t stack;	 /* a node; it includes the innermost frame */
	uint32_t cut;	 /* not 0 if the stack lacks its outermost frames */
	PD_KEY_TABLE(PD_ROW_FIELD, PD_KEY_SKIP)
	uint32_t mode;	       /* PERF_RECORD_MISC_KERNEL and so on */
	uint32_t distribution; /* 1 + a place in distributions, which no other row has; or 0 */
};

/* The bytes from a row's time on that tell it from others; they hold no padding. */
enum { PD_ROW_IDENTITY = offsetof(struct pd_row, mode) + 4 - offsetof(struct pd_row, time) };

/* The field of any key but time.  That of a PART key is a frame. */
#define PD_ROW_VALUE(row, key) (*(uint32_t *)((char *)(row) + pd_keys[key].offset))

struct pd_total {
	uint64_t samples, period;
};

/* What other tools' profiles make of an event. */
enum pd_event_flag {
	PD_EVENT_UNCOUNTED = 1 << 0,	/* the number of samples behind its periods is unknown */
	PD_EVENT_INLINED_ROWS = 1 << 1, /* a sample's row may be a function that was inlined */
};

#define PD_INLINED_ROWS_CURE                                                                       \
	"pprof gives inlined functions their own rows, and a recording does not; count the pprof " \
	"with: pdhist --no-inline"

struct pd_hist_event {
	uint32_t flags;
	uint32_t name;		   /* a string, which is its identity */
	uint32_t group;		   /* its group's name, such as "{cycles,instructions}", or 0 */
	uint32_t unit;		   /* of its period, such as "nanoseconds"; 0 for a plain count */
	uint32_t timing;	   /* an enum pd_timing */
	struct pd_total all, kept; /* before and after the filters */
};

/* A thread's final counter value, from READ records. */
struct pd_thread_count {
	uint32_t event;
	int32_t pid, tgid;
	uint64_t value;
};

struct pd_hist {
	uint32_t flags;
	uint32_t nr_keys;
	enum pd_key keys[PD_KEYS];
	uint32_t single_keys; /* bit n: a filter left key n one value, which a heading can show */
	uint64_t start, end;  /* the times of the first and last sample, or an interval's bounds */
	uint64_t epoch; /* added to any of its times, it gives the date; 0 if that is not known */
	struct pd_loss_counters losses;
	uint64_t slice;	  /* with detail: a row's time is a multiple, and it lasts so long */
	uint32_t filters; /* a string: the options that have left samples out */

	PD_ARRAY(struct pd_hist_event) events;
	PD_ARRAY(uint32_t) strings; /* offsets in text */
	PD_ARRAY(struct pd_object) objects;
	PD_ARRAY(struct pd_frame) frames;
	PD_ARRAY(struct pd_node) nodes;
	PD_ARRAY(struct pd_row) rows;
	PD_ARRAY(struct pd_thread_count) thread_counts;
	PD_ARRAY(struct pd_distribution) distributions;

	struct pd_buffer text;
	struct pd_index string_index, object_index, frame_index, node_index, row_index;
	size_t loaded_nodes, loaded_frames; /* until those nodes are in the index */
};

void pd_hist_init(struct pd_hist *h);
void pd_hist_free(struct pd_hist *h);

/* Each gives the number of an equal item, and adds one if there is none. */
uint32_t pd_hist_string(struct pd_hist *h, const char *text);
uint32_t pd_hist_object(struct pd_hist *h, const struct pd_object *object);
uint32_t pd_hist_frame(struct pd_hist *h, const struct pd_frame *frame);
uint32_t pd_hist_node(struct pd_hist *h, uint32_t caller, uint32_t frame);
uint32_t pd_hist_row(struct pd_hist *h, const struct pd_row *row); /* and adds its sums */

/*
 * Add up the rows that were pushed since the last was added, as pd_hist_row() would.  It goes in
 * batches, so that their cache misses overlap.
 */
enum { PD_ROWS_BATCH = 32 };
void pd_hist_settle_rows(struct pd_hist *h);

/* A row's distribution, to add to; it is made if need be.  The next call may move it. */
struct pd_distribution *pd_hist_distribution(struct pd_hist *h, uint32_t row);

/* Add to a row the distribution, if any, of one of another histogram. */
static inline void pd_hist_add_distribution(struct pd_hist *h, uint32_t row,
					    const struct pd_hist *from, const struct pd_row *old)
{
	if (old->distribution)
		pd_distribution_add(pd_hist_distribution(h, row),
				    &from->distributions.items[old->distribution - 1]);
}

void pd_hist_drop_rows(struct pd_hist *h);

/* Add that description of filters to the histogram's own.  NULL adds nothing. */
void pd_hist_add_filters(struct pd_hist *h, const char *filters);

static inline const char *pd_hist_text(const struct pd_hist *h, uint32_t string)
{
	return (const char *)h->text.data + h->strings.items[string];
}

static inline bool pd_name_is_waker(const char *name)
{
	return *name == *PD_WOKEN_BY && !strncmp(name, PD_WOKEN_BY, strlen(PD_WOKEN_BY));
}

static inline bool pd_frame_is_waker(const struct pd_hist *h, const struct pd_frame *frame)
{
	return !frame->object && pd_name_is_waker(pd_hist_text(h, frame->symbol));
}

/* Such as "gzip+0x4a30", for a frame with a function but no symbol.  The caller frees it. */
char *pd_frame_label(const struct pd_hist *h, const struct pd_frame *frame);

/*
 * For each node, the PD_WOKEN_BY node that is it or one of its callers, or 0.  The nodes beyond
 * that one are the waker's, and nothing counts for them.  NULL if h has no wakers.  The caller
 * frees it.
 */
uint32_t *pd_hist_find_wakeups(const struct pd_hist *h);

/* A stack up to and including its PD_WOKEN_BY node, or all of it if it has none. */
static inline uint32_t pd_without_waker(const uint32_t *wakeups, uint32_t stack)
{
	return wakeups && wakeups[stack] ? wakeups[stack] : stack;
}

bool pd_hist_has_key(const struct pd_hist *h, enum pd_key key);

/*
 * The first event of that name that is not taken, so that the nth matches the nth.  Failing that,
 * one that differs only in precision; or else the number of events.
 */
uint32_t pd_hist_find_event(const struct pd_hist *h, const char *name, const bool *taken);
