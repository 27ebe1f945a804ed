/* The tree behind a flame graph: a node for each box, named by a label from labels.h. */
#pragma once

#include "pdprint/picture/labels.h"

struct flame {
	struct tree tree;	 /* siblings are in the order of their labels */
	struct pd_total *totals; /* by node: of all stacks that reach it */
};

/* From the events marked in chosen.  Inverted, the innermost frames are next to the root. */
void flame_init(struct flame *f, const struct pd_hist *h, const struct stack_names *labels,
		const bool *chosen, bool inverted);
void flame_free(struct flame *f);

/*
 * For each of f's nodes, the period of the same path in baseline; the caller frees it.
 * *gone is the baseline's period in stacks that f lacks.
 */
uint64_t *flame_match(const struct flame *f, const struct flame *baseline, uint64_t *gone);

/* A period, not below least, that about `most` nodes reach, or fewer. */
uint64_t flame_threshold(const struct flame *f, uint64_t least, size_t most);

/* As tree_next(), among the nodes whose period is at least `least`. */
uint32_t flame_next(const struct flame *f, uint32_t node, uint64_t least);

/*
 * Append those nodes as JSON, for the CallTree of calls.js; what the others hold stays with
 * their parents.  Their functions must have been listed.
 */
void flame_put(const struct flame *f, const struct labels *labels, uint64_t least,
	       struct pd_buffer *out);
