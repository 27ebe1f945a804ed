/* What a recording lacks, as far as the kernel, the recorder and the later stages could tell. */
#pragma once

#include "common/record/meta.h"

/* A gap's place is its number on the wire, so add to the end only.  Times are in nanoseconds. */
enum pd_loss {
	PD_LOSS_LOST,	    /* records and samples that the recorder could not keep */
	PD_LOSS_THROTTLES,  /* times that the kernel paused sampling */
	PD_LOSS_CPU_TIME,   /* what the kernel accounts to the recorded tasks; of that: */
	PD_LOSS_SAMPLED,    /* what the samples stand for */
	PD_LOSS_EXCLUDED,   /* what was spent in modes that were not sampled */
	PD_LOSS_WAITING,    /* that lost records hid */
	PD_LOSS_READINGS,   /* samples of processes that run a runtime; of those: */
	PD_LOSS_REFUSED,    /* the ones that lack its frames */
	PD_LOSS_CALLS,	    /* that were timed */
	PD_LOSS_UNPAIRED,   /* calls whose entry or return was never there */
	PD_LOSS_CALLS_LOST, /* calls that were open while records were lost */

	/* Samples that lack their runtime's frames or their deep stack, by the cause: */
	PD_LOSS_MOVED,		 /* the thread ran on, or had only just begun */
	PD_LOSS_NO_PRIORITY,	 /* the same, where the remote reader has no real-time priority */
	PD_LOSS_REAL_TIME,	 /* the thread has a real-time priority itself */
	PD_LOSS_NO_CPU,		 /* the reader may not run on the thread's CPU */
	PD_LOSS_OVER_BUDGET,	 /* reading would have slowed the program too much */
	PD_LOSS_DENIED,		 /* the process may not be read */
	PD_LOSS_UNKNOWN_RUNTIME, /* its runtime is of a version that pdrecord does not know */

	PD_LOSS_UNTIMED, /* calls that have no duration, as they ended in a jump to unprobed code */
	PD_LOSS_UNCOUNTED, /* buffers that ended full, on a kernel that cannot say what they lost */
	PD_LOSSES,
};

/* In a LOST record: none of the records was anything but a sample. */
enum { PD_MISC_ONLY_SAMPLES = 1 << 14 };

/* Zero it to begin. */
struct pd_loss_counters {
	uint64_t amounts[PD_LOSSES];
	uint64_t told, repeated; /* by LOST records and by perf's summary, while a stream is read */
};

/* Of a LOST record; 0 if it is too short. */
static inline uint64_t pd_lost_count(const struct pd_record *rec)
{
	struct pd_cursor c = pd_body(rec);

	pd_u64(&c);
	return pd_u64(&c);
}

/* Count what a record tells, if anything.  False if it is malformed. */
bool pd_losses_note(struct pd_loss_counters *losses, const struct pd_meta *meta,
		    const struct pd_record *rec);

void pd_losses_add(struct pd_loss_counters *sum, const struct pd_loss_counters *more);

/* Append the private record that adds these amounts to the counters of later stages. */
struct pd_record pd_put_loss_counters(struct pd_buffer *b, uint64_t time,
				      const struct pd_loss_counters *losses);

/* The percentage of the CPU time that has no samples, if that is a real share; else 0. */
double pd_losses_missing(const struct pd_loss_counters *losses);

/* Why that many samples were not read, and what to do; NULL if the causes explain too few. */
const char *pd_losses_unread_cause(const struct pd_loss_counters *losses, uint64_t samples);

/* A sentence on that gap, for the caller to free; NULL if it is not worth one. */
char *pd_loss_text(const struct pd_loss_counters *losses, enum pd_loss loss);

/* Warn with each of those sentences.  name is the input's, or NULL. */
void pd_losses_warn(const char *name, const struct pd_loss_counters *losses);
