#include "pdrecord/system/maps.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/binary/elf_id.h"
#include "pdrecord/system/proc.h"

static const char *mapping_name(char *text)
{
	text += strspn(text, " ");
	text[strcspn(text, "\n")] = '\0';
	for (char *at = text; (at = strstr(at, "\\012"));) {
		*at++ = '\n';
		memmove(at, at + 3, strlen(at + 3) + 1);
	}
	if (strlen(text) >= PATH_MAX)
		return "//toolong";
	return *text ? text : "//anon";
}

/* Take a number and the character that ends it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t value = strtoull(*text, text, base);

	*text += **text != '\0';
	return value;
}

/* A line reads "START-END rwxp OFFSET MAJ:MIN INODE NAME". */
static bool parse_mapping(char *line, struct pd_mmap *map)
{
	map->start = take_number(&line, 16);
	map->len = take_number(&line, 16) - map->start;
	if (strlen(line) < 4)
		return false;
	map->prot = (line[2] == 'x' ? PROT_EXEC : 0U) | (line[0] == 'r' ? PROT_READ : 0U) |
		    (line[1] == 'w' ? PROT_WRITE : 0U);
	map->flags = line[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	line += 4;
	map->pgoff = take_number(&line, 16);
	map->maj = (uint32_t)take_number(&line, 16);
	map->min = (uint32_t)take_number(&line, 16);
	map->ino = take_number(&line, 10);
	map->filename = pd_strdup(mapping_name(line));
	return true;
}

bool maps_read(struct maps *maps, int32_t pid, int32_t tid)
{
	int fd = proc_open(pid, tid, "maps");
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *line = NULL;
	size_t capacity = 0;

	maps->tid = tid;
	if (!file)
		return false;
	while (getline(&line, &capacity, file) > 0) {
		struct pd_mmap map = { .pid = pid, .tid = pid };

		if (parse_mapping(line, &map))
			*PD_PUSH(maps->all) = map;
	}
	free(line);
	fclose(file);
	return true;
}

void maps_free(struct maps *maps)
{
	for (size_t n = 0; n < maps->all.count; n++)
		free((char *)maps->all.items[n].filename);
	free(maps->all.items);
}

bool maps_is_program(const struct maps *maps, const struct pd_mmap *map)
{
	char link[64], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/%d/exe", maps->tid);
	return readlink(link, path, sizeof(path) - 1) > 0 && strcmp(path, map->filename) == 0;
}

/* map_files and exe reach a file that has been deleted, but the first takes privilege. */
int maps_open_file(const struct maps *maps, const struct pd_mmap *map)
{
	char path[PATH_MAX + 64];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, maps->tid,
		 map->start, map->start + map->len);

	int fd = pd_open_regular(path);

	if (fd >= 0)
		return fd;
	if (maps_is_program(maps, map))
		return proc_open(maps->tid, 0, "exe");
	snprintf(path, sizeof(path), "/proc/%d/root%s", maps->tid, map->filename);
	fd = pd_open_regular(path);
	if (fd >= 0 && (fstat(fd, &status) != 0 || status.st_ino != map->ino)) {
		close(fd);
		errno = ESTALE;
		return -1;
	}
	return fd;
}
