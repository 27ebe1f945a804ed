/* The tree behind a flame graph: a node for each box, named by a label from labels.h. */
#pragma once

#include "pdprint/output/options.h"
#include "pdprint/picture/labels.h"

/*
 * The boxes are laid out twice: by svg.c for viewers that run no scripts, and by flame.js for any
 * zoom, width or choice of samples.  Both use these constants, which flame_put_script() passes on.
 */
enum { MARGIN = 12, ROW = 17, INSET = 3 }; /* pixels */
enum { BOXES_MAX = 4000, LEVELS = 5 /* of red, and of blue */ };
#define LETTER_WIDTH 6.65
#define LEAST_SCALE 5.0 /* the fewest points for the deepest colour, so noise stays pale */

struct flame {
	struct tree tree;	 /* siblings are in the order of their labels */
	struct pd_total *totals; /* by node: of all stacks that reach it */
	uint64_t whole;		 /* the period that is 100% */
	uint64_t kept;		 /* the least period of a node that the script is given */
};

/* From the events marked in chosen.  Under -G, the innermost frames are next to the root. */
void flame_init(struct flame *f, const struct pd_hist *h, const struct stack_names *labels,
		const bool *chosen, const struct options *opt);
void flame_free(struct flame *f);

/*
 * For each of f's nodes, the period of the same path in baseline; the caller frees it.
 * *gone is the baseline's period in stacks that f lacks.
 */
uint64_t *flame_match(const struct flame *f, const struct flame *baseline, uint64_t *gone);

/* Raise the period `least` until at most about `most` nodes reach it. */
uint64_t flame_threshold(const struct flame *f, uint64_t least, size_t most);

/* As tree_next(), among the nodes whose period is at least `least`. */
uint32_t flame_next(const struct flame *f, uint32_t node, uint64_t least);

/*
 * Append the kept nodes as the fields of the type Drawn of svg.js.  Their functions must have been
 * listed.  The cost of the other nodes goes to their parents.
 */
void flame_put(const struct flame *f, const struct labels *labels, struct pd_buffer *out);

/* Append the constants, the scripts that both formats have, and then the format's own. */
void flame_put_script(struct pd_buffer *out, const char *own);
