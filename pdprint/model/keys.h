/* What each sort key is worth in a row, and how that is shown. */
#pragma once

#include "common/record/record.h"
#include "pdprint/model/names.h"

/* A row with its frames looked up.  Any frame of its stack may be put in the place of its own. */
struct subject {
	const struct pd_hist *hist;
	const struct names *names;
	const struct pd_row *row;
	const struct pd_frame *frame, *source;
};

/* Values are equal when they are the same thing, and sort as they should be listed. */
uint64_t key_value(enum pd_key key, const struct subject *s);
void key_put(enum pd_key key, struct names *names, uint64_t value, struct pd_buffer *out);

/* For a key of PD_TYPE_FUNCTION: perf's letter for where it ran, such as 'k'. */
char key_level(enum pd_key key, const struct subject *s);

/* Whether JSON has it without quotes. */
static inline bool key_is_number(enum pd_key key)
{
	return pd_keys[key].type == PD_TYPE_NUMBER || pd_keys[key].type == PD_TYPE_TIME;
}

static inline bool key_aligns_right(enum pd_key key)
{
	return key_is_number(key) || pd_keys[key].type == PD_TYPE_ADDRESS;
}

static inline const char *state_name(uint32_t state)
{
	return state == PD_RUNNING ? "running" : state == PD_PREEMPTED ? "preempted" : "waiting";
}

/* perf's letter for a cpumode. */
char mode_letter(uint32_t mode);
