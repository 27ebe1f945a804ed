#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "pdauxdecode/cpumsf/cpumsf.h"

/* The file is reopened each time, since there may be more CPUs than we may have descriptors. */
void dump_dir_append(struct dump_dir *dir, enum dump_type type, int32_t cpu, struct pd_cursor data)
{
	if (!dir->folder)
		return;

	char *path = pd_format("%s/aux.%s.%02x", dir->folder, type == DUMP_SAMPLES ? "smp" : "ctr",
			       (unsigned)cpu);
	char *earlier = pd_map_set(&dir->begun, (uint64_t)type << 32 | (uint32_t)cpu, path);
	FILE *file = fopen(path, earlier ? "ae" : "we");
	bool written = file && fwrite(data.pos, 1, pd_left(&data), file) == pd_left(&data);

	if ((file && fclose(file) != 0) || !written) {
		if (!dir->failed)
			pd_warn("cannot write %s: %s; decoding goes on", path, strerror(errno));
		dir->failed = true;
	}
	free(earlier);
}

void dump_dir_free(struct dump_dir *dir)
{
	pd_map_free(&dir->begun, free);
}
