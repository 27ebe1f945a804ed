/* Sort keys, and what each needs from a recording. */
#pragma once

#include "common/hist/hist.h"
#include "common/record/meta.h"

#define KEY(name) (1U << PD_KEY_##name)
#define KEYS_FROM (KEY(DSO_FROM) | KEY(SYMBOL_FROM))
#define KEYS_THREAD (KEY(COMM) | KEY(PID) | KEY(TGID))
#define KEYS_BRANCH (KEYS_FROM | KEY(DSO_TO) | KEY(SYMBOL_TO) | KEY(MISPREDICT))

/* The parts of a frame that are filled in. */
enum detail {
	DETAIL_DSO = 1 << 0,
	DETAIL_SYMBOL = 1 << 1,
	DETAIL_ADDR = 1 << 2,
	DETAIL_FILE = 1 << 3,
	DETAIL_LINE = 1 << 4,
	DETAIL_ALL = (1 << 5) - 1,
};

struct keys {
	uint32_t count;
	enum pd_key list[PD_KEYS];
	uint32_t mask; /* of KEY() bits */
};

/* Parse a list such as "comm,dso".  Exits 2, listing the valid keys, at an unknown one. */
struct keys keys_parse(const char *text);
/* All the keys, each after a blank, in indented lines of that width.  The caller frees the text. */
char *keys_list(size_t width);
void keys_add(struct keys *keys, enum pd_key key);
void keys_copy_to(const struct keys *keys, struct pd_hist *hist);

/*
 * The details that frames need for those keys and histogram flags; and the reverse, the keys that
 * those details can answer.
 */
unsigned keys_details(uint32_t mask, uint32_t flags);
uint32_t keys_from_details(unsigned details, uint32_t flags);

/* Exit 1, saying what to record, if samples with these fields lack what one of the keys needs. */
void keys_check(uint32_t mask, uint64_t sample_type);
