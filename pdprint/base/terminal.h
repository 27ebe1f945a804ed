/* What output to a terminal gets: its width, colour and a pager. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

/* How a share is coloured.  The thresholds are perf's. */
enum heat { HEAT_NONE, HEAT_WARM, HEAT_HOT };

static inline enum heat heat_of(double percent)
{
	return percent >= 5 ? HEAT_HOT : percent > 0.5 ? HEAT_WARM : HEAT_NONE;
}

struct terminal {
	bool present, colour;
	bool addressable;     /* its cursor can be moved */
	size_t width, height; /* 0 if there is no terminal, or it does not say */
};

/* Decide from --color and NO_COLOR.  `suitable` says whether the output can show colours. */
bool colour_is_wanted(enum colour_choice choice, bool suitable);

struct terminal terminal_of(int fd, enum colour_choice choice);

/*
 * From now on, standard output goes through the user's pager, if there is one; so does standard
 * error if it is a terminal.  The process then waits for the pager when it exits.
 */
void pager_start(void);
