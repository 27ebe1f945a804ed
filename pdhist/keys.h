/* Sort keys, and what each needs from a recording. */
#ifndef PDHIST_KEYS_H
#define PDHIST_KEYS_H

#include "common/hist.h"
#include "common/meta.h"

#define KEY(name) (1U << PD_KEY_##name)

struct keys {
	uint32_t count;
	enum pd_key list[PD_KEYS];
	uint32_t mask; /* of KEY() bits */
};

/* From a list such as "comm,dso".  Exits 2, listing the valid keys, at an unknown one. */
struct keys keys_parse(const char *text);
void keys_add(struct keys *keys, enum pd_key key);

/* Exit 1, saying what to record, if no event's samples have what one of the keys needs. */
void keys_check(const struct keys *keys, const struct pd_meta *meta);

#endif
