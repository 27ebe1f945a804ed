/* The value of each sort key in a row, and how it is shown. */
#pragma once

#include "common/record/record.h"
#include "pdprint/model/names.h"

/* A row with its frames looked up.  `frame` may be any frame of its stack, not only its own. */
struct row_view {
	const struct pd_hist *hist;
	const struct names *names;
	const struct pd_row *row;
	const struct pd_frame *frame, *source;
};

/* Values are equal when they are the same thing, and sort as they should be listed. */
uint64_t key_value(enum pd_key key, const struct row_view *s);
void key_put(enum pd_key key, struct names *names, uint64_t value, struct pd_buffer *out);

/* For a key of PD_TYPE_FUNCTION: perf's letter for where it ran, such as 'k'. */
char key_level(enum pd_key key, const struct row_view *s);

/* Remove the keys comm, pid and tgid, so that a view adds up all threads.  Rows do not change. */
void keys_merge_threads(struct pd_hist *h);
bool keys_split_threads(const struct pd_hist *h); /* whether it has any of them */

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
