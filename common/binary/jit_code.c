#include "common/binary/jit_code.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

unsigned pd_runtime_flags(const void *words, size_t size)
{
	static const struct {
		const char *text;
		unsigned flag;
	} known[] = {
		{ "--perf-basic-prof", PD_HAS_PERF_MAP },
		{ "--perf_basic_prof", PD_HAS_PERF_MAP },
		{ "+DumpPerfMapAtExit", PD_HAS_PERF_MAP },
		{ "+PreserveFramePointer", PD_HAS_FRAME_POINTERS },
	};
	unsigned flags = 0;

	for (size_t n = 0; size && n < PD_COUNT(known); n++)
		flags |=
		    memmem(words, size, known[n].text, strlen(known[n].text)) ? known[n].flag : 0;
	return flags;
}

bool pd_mmap_is_generated(const struct pd_mmap *mmap)
{
	return mmap->prot & PROT_EXEC && pd_mmap_is_anonymous(mmap);
}

char *pd_cached_map_path(const char *cache, struct pd_map_id id)
{
	return pd_format("%s/perf-maps/%016" PRIx64 "%016" PRIx64 ".map", cache, id.words[0],
			 id.words[1]);
}

static FILE *open_of(int32_t pid, const char *name)
{
	char *path = pd_format("/proc/%" PRId32 "/%s", pid, name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

long pd_inner_pid(int32_t pid)
{
	FILE *status = open_of(pid, "status");
	char *line = NULL;
	long inner = pid;

	for (size_t room = 0; status && getline(&line, &room, status) > 0;)
		if (strncmp(line, "NStgid:\t", 8) == 0)
			inner = strtol(strrchr(line, '\t'), NULL, 10);
	if (status)
		fclose(status);
	free(line);
	return inner;
}

/* One that has exited has no mappings, and one that is closed to us shows none. */
enum pd_presence pd_process_presence(int32_t pid, uint64_t address)
{
	FILE *maps = open_of(pid, "maps");
	enum pd_presence presence = PD_GONE;
	char *line = NULL, *rest;

	for (size_t room = 0; maps && presence != PD_PRESENT && getline(&line, &room, maps) > 0;)
		presence =
		    strtoull(line, &rest, 16) <= address && address < strtoull(rest + 1, NULL, 16)
			? PD_PRESENT
			: PD_REPLACED;
	if (maps)
		fclose(maps);
	free(line);
	return presence;
}
