/* Which process each thread belongs to.  The hardware records only the thread. */
#pragma once

#include "common/base/index.h"
#include "common/base/memory.h"

/* Samples are decoded late, so a tid that has been used again remembers its owner before. */
struct owner {
	int32_t tid, pid, earlier_pid;
	uint64_t since;
};

struct tids { /* zero it to begin */
	PD_ARRAY(struct owner) owners;
	struct pd_index index;
};

void tids_learn(struct tids *tids, int32_t tid, int32_t pid, uint64_t time);
int32_t tids_process(struct tids *tids, int32_t tid, uint64_t time); /* tid if never seen */
void tids_free(struct tids *tids);
