/* What each sort key is worth in a row, and how that is shown. */
#ifndef PDPRINT_MODEL_KEYS_H
#define PDPRINT_MODEL_KEYS_H

#include "common/record/record.h"
#include "pdprint/model/names.h"

/* A row with its frames looked up.  Any frame of its stack may be put in the place of its own. */
struct subject {
	const struct pd_hist *hist;
	const struct names *names;
	const struct pd_row *row;
	const struct pd_frame *frame, *source;
};

struct key {
	const char *heading; /* as perf report has it */
	enum { KEY_TEXT, KEY_NUMBER, KEY_ADDRESS } kind;

	/* Values are equal when they are the same thing, and sort as they should be listed. */
	uint64_t (*value)(const struct subject *s);
	void (*put)(struct names *names, uint64_t value, struct pd_buffer *out);

	/* For a symbol: perf's letter for where it ran, such as 'k'.  Otherwise NULL. */
	char (*level)(const struct subject *s);
};

const struct key *key_of(enum pd_key key);

/* perf's letter for a cpumode. */
char mode_letter(uint16_t mode);

#endif
