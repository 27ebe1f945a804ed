/* Samples to rows. */
#ifndef PDHIST_COUNTER_H
#define PDHIST_COUNTER_H

#include "common/order.h"
#include "pdhist/count/deferred.h"
#include "pdhist/count/flat.h"
#include "pdhist/count/stacks.h"
#include "pdhist/options.h"

/* The last value of one counter, for samples that carry running totals. */
struct reading {
	uint64_t id, value;
};

struct counter {
	struct pd_reader *in;
	struct machine *machine;
	const struct options *opt;
	struct keys keys;
	struct pd_hist hist; /* its events are numbered as the recording's are */
	struct namer namer;
	struct flat flat;
	struct stacks stacks;
	struct deferred deferred;
	PD_ARRAY(struct reading) readings;
	struct pd_index reading_index;
};

/* Exits 1 if the recording lacks what the keys need. */
struct counter *counter_new(struct pd_reader *in, struct machine *machine,
			    const struct options *opt);
void counter_add(struct counter *c, const struct pd_span *span); /* of samples */
/* The caller takes it over.  *indexed says whether it can be added to. */
struct pd_hist counter_finish(struct counter *c, bool *indexed);
void counter_free(struct counter *c);

/* The part of a row that follows from who ran where. */
struct pd_row counter_row_of(struct counter *c, const struct thread *thread, int32_t pid,
			     int32_t cpu);
void counter_add_row(struct counter *c, const struct pd_row *row);
void counter_note_times(struct counter *c, uint64_t first, uint64_t last);

#endif
