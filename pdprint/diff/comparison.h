/* Each row's share in two histograms.  Rows are matched by name, so builds may differ. */
#pragma once

#include "pdprint/model/ranking.h"

enum side { BEFORE, AFTER };
enum { NO_EVENT = UINT16_MAX, STANDARD_ERRORS = 3 };

struct change {
	uint32_t event; /* in the input's numbering */
	uint32_t name;	/* a string of `names`: its keys, escaped, with tabs between */
	uint64_t weights[2];
	uint64_t hits[2];    /* its own samples */
	uint64_t samples[2]; /* of its whole event */
	double shares[2];    /* in percent */
	bool significant;    /* it is more than sampling noise explains */
	bool is_counted;     /* both sides know their numbers of samples, so noise can be judged */
	struct pd_distribution *distributions; /* by side; NULL if neither has one */
};

/* An event that has samples on one side only. */
struct unpaired {
	uint32_t name; /* a string of `names` */
	enum side lacking;
};

struct comparison {
	struct pd_hist names;
	const char *mismatch; /* why the same code has different rows on the two sides; or NULL */
	bool latency;	      /* both sides have distributions */
	uint32_t *baseline_events; /* for each event of the input: the baseline's, or NO_EVENT */
	PD_ARRAY(struct change) changes; /* by event, then by the falling size of the change */
	PD_ARRAY(struct unpaired) unpaired;
};

/* Exits 1 if the two have no event in common, or before lacks one of after's keys. */
void comparison_init(struct comparison *c, const struct pd_hist *before,
		     const struct pd_hist *after, const struct ranking_options *options,
		     escape_fn *escape);
void comparison_free(struct comparison *c);

/* A view of the baseline under after's keys, which borrows its tables.  Exits 1 if it lacks one. */
struct pd_hist comparison_regroup(const struct pd_hist *before, const struct pd_hist *after);

/*
 * Intern in `names` the text by which a line is matched across the sides.  name is scratch space.
 */
uint32_t comparison_name(struct ranking *ranking, const struct line *line, struct pd_hist *names,
			 struct pd_buffer *name);

static inline const char *side_name(enum side side)
{
	return side == BEFORE ? "the baseline" : "the input";
}

static inline double change_points(const struct change *change)
{
	return change->shares[AFTER] - change->shares[BEFORE];
}
