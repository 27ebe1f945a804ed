#include "pdauxdecode/cpumsf/logs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/message.h"

static bool is_new(struct logs *logs, const char *path)
{
	struct pd_probe probe = pd_index_probe(&logs->index, pd_hash_bytes(path, strlen(path)));

	for (uint32_t n; pd_index_next(&logs->index, &probe, &n);)
		if (strcmp(logs->begun.items[n], path) == 0)
			return false;
	pd_index_add(&logs->index, &probe, logs->begun.count);
	*PD_PUSH(logs->begun) = pd_strdup(path);
	return true;
}

/* Opened for each stretch, since a machine may have more CPUs than we may have descriptors. */
void logs_append(struct logs *logs, const char *kind, int32_t cpu, struct pd_cursor data)
{
	if (!logs->folder)
		return;

	char *path = pd_format("%s/aux.%s.%02x", logs->folder, kind, (unsigned)cpu);
	FILE *file = fopen(path, is_new(logs, path) ? "we" : "ae");
	bool written = file && fwrite(data.pos, 1, pd_left(&data), file) == pd_left(&data);

	if ((file && fclose(file) != 0) || !written) {
		if (!logs->failed)
			pd_warn("cannot write %s: %s; decoding goes on", path, strerror(errno));
		logs->failed = true;
	}
	free(path);
}

void logs_free(struct logs *logs)
{
	for (size_t n = 0; n < logs->begun.count; n++)
		free(logs->begun.items[n]);
	free(logs->begun.items);
	pd_index_free(&logs->index);
}
