/* One event's stacks as a tree of names, from which folded stacks and flame graphs are made. */
#pragma once

#include "pdprint/base/tree.h"
#include "pdprint/model/events.h"
#include "pdprint/model/names.h"

struct stack {
	uint32_t node; /* its innermost frame */
	struct pd_total total;
};

struct stack_tree {
	/*
	 * Outermost frames come first, below a level of commands if comm is a key.  A node's name
	 * is a rank, and siblings are in that order.  Its item is 1 + its index in `ends`, or 0.
	 */
	struct tree tree;

	/* Each distinct stack, in the tree's order.  Under PD_HIST_SAMPLES, each row, in order. */
	PD_ARRAY(struct stack) ends;
};

/* Build it from the rows of the events marked in chosen.  This also initializes names. */
void stack_tree_init(struct stack_tree *s, const struct pd_hist *h, const bool *chosen,
		     struct names *names, escape_fn *escape);

/* The caller's own numbers for the names of nodes, to be used instead of ranks. */
struct stack_names {
	uint32_t *frames; /* by frame */
	uint32_t *comms;  /* by string; NULL for no level of commands */
};

void stack_tree_init_named(struct stack_tree *s, const struct pd_hist *h,
			   const struct stack_names *names, const bool *chosen);
void stack_tree_free(struct stack_tree *s);
