#include "pdauxdecode/model/tids.h"

#include <stdlib.h>

static struct owner *find(struct tids *tids, int32_t tid, struct pd_probe *probe)
{
	*probe = pd_index_probe(&tids->index, pd_hash(0, (uint32_t)tid));
	for (uint32_t n; pd_index_next(&tids->index, probe, &n);)
		if (tids->owners.items[n].tid == tid)
			return &tids->owners.items[n];
	return NULL;
}

void tids_learn(struct tids *tids, int32_t tid, int32_t pid, uint64_t time)
{
	struct pd_probe probe;
	struct owner *owner = find(tids, tid, &probe);

	if (!owner) {
		pd_index_add(&tids->index, &probe, tids->owners.count);
		*PD_PUSH(tids->owners) = (struct owner){ tid, pid, pid, time };
	} else if (owner->pid != pid && time >= owner->since) {
		*owner = (struct owner){ tid, pid, owner->pid, time };
	} else if (owner->pid != pid) {
		owner->earlier_pid = pid;
	}
}

int32_t tids_process(struct tids *tids, int32_t tid, uint64_t time)
{
	struct pd_probe probe;
	const struct owner *owner = find(tids, tid, &probe);

	return !owner ? tid : time >= owner->since ? owner->pid : owner->earlier_pid;
}

void tids_free(struct tids *tids)
{
	free(tids->owners.items);
	pd_index_free(&tids->index);
}
