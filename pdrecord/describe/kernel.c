/* Records for the running kernel and its modules. */
#include "pdrecord/describe/describe.h"

#include <stdlib.h>

#include "common/binary/kernel.h"
#include "common/record/sideband.h"
#include "pdrecord/system/machine.h"

struct mapping {
	uint64_t start, len, pgoff;
	char name[80];
};

struct mappings {
	struct mapping *items;
	size_t count, capacity;
};

/* The size of the kernel's text from _stext on; 0 if it is hidden. */
static uint64_t text_size(void)
{
	FILE *file = machine_open("/proc/iomem");
	uint64_t size = 0;
	char line[256], *end;

	if (!file)
		return 0;
	while (!size && fgets(line, sizeof(line), file)) {
		uint64_t first = strtoull(line, &end, 16);
		uint64_t last = *end == '-' ? strtoull(end + 1, &end, 16) : 0;

		if (last > first && strcmp(end, " : Kernel code\n") == 0)
			size = last - first + 1;
	}
	fclose(file);
	return size;
}

/*
 * The kernel takes tens of milliseconds to list its symbols as far as _etext.  The other two
 * come early, so the search ends there if the size is known.  What is not found stays 0.
 */
static struct mapping find_text(void)
{
	FILE *file = machine_open("/proc/kallsyms");
	uint64_t size = text_size(), text = 0, stext = 0, etext = 0;
	struct mapping map = { .name = PD_KERNEL_NAME "_text" };
	char line[1024], *end;

	if (!file)
		return map;
	while (!etext && fgets(line, sizeof(line), file)) {
		uint64_t address = strtoull(line, &end, 16);
		const char *name = strlen(end) > 3 ? end + 3 : "";

		if (strcmp(name, "_text\n") == 0) {
			text = address;
		} else if (strcmp(name, "_stext\n") == 0) {
			if (!address)
				break;
			stext = address;
		} else if (strcmp(name, "_etext\n") == 0) {
			etext = address;
		} else if (stext && size && address > stext) {
			etext = stext + size;
		}
	}
	fclose(file);
	if (!text && stext)
		strlcpy(map.name, PD_KERNEL_NAME "_stext", sizeof(map.name));
	map.start = map.pgoff = text ? text : stext;
	map.len = etext > map.start ? etext - map.start : 0;
	return map;
}

static int compare_starts(const void *a, const void *b)
{
	return PD_COMPARE(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

static void put_build_id(struct pd_buffer *b, const char *name, const char *notes)
{
	char *path = machine_path(notes);
	struct pd_build_id id = pd_build_id_of_notes(path);

	if (id.size)
		pd_put_build_id_record(b, PERF_RECORD_MISC_KERNEL, name, &id);
	free(path);
}

/* Lines read "NAME SIZE USES USERS STATE ADDRESS".  Appends each module's build-id to b. */
static void add_modules(struct mappings *maps, struct pd_buffer *b)
{
	FILE *file = machine_open("/proc/modules");
	char *line = NULL;
	size_t capacity = 0;

	if (!file)
		return;
	while (getline(&line, &capacity, file) > 0) {
		char *rest = line;
		const char *name = strsep(&rest, " "), *address = rest ? strstr(rest, " 0x") : NULL;
		struct mapping map = { .start = address ? strtoull(address, NULL, 16) : 0 };

		if (!map.start)
			continue;
		map.len = strtoull(rest, NULL, 10);
		snprintf(map.name, sizeof(map.name), "[%s]", name);
		*PD_PUSH(*maps) = map;

		char *notes = pd_format("/sys/module/%s/notes/.note.gnu.build-id", name);
		put_build_id(b, map.name, notes);
		free(notes);
	}
	free(line);
	fclose(file);
}

static void put_mapping(struct pd_buffer *b, const struct mapping *map, const struct event *first)
{
	size_t start = pd_record_begin(b, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);

	pd_put32(b, UINT32_MAX); /* pid */
	pd_put32(b, 0);		 /* tid */
	pd_put64(b, map->start);
	pd_put64(b, map->len);
	pd_put64(b, map->pgoff);
	pd_put_cstr(b, map->name);
	synthesized_record_end(b, start, first);
}

void kernel_put(struct pd_buffer *b, const struct event_list *events)
{
	struct mappings modules = { 0 };

	put_build_id(b, PD_KERNEL_NAME, PD_KERNEL_NOTES);
	if (!event_list_samples_kernel(events))
		return;

	struct mapping text = find_text();
	if (!text.start)
		pd_warn("the kernel hides its addresses, so its functions may go unnamed; run as "
			"root, or run: sudo sysctl kernel.kptr_restrict=0");
	if (!text.len)
		text.len = UINT64_MAX - text.start;
	add_modules(&modules, b);
	put_mapping(b, &text, events->items);
	if (modules.count)
		qsort(modules.items, modules.count, sizeof(struct mapping), compare_starts);
	for (size_t i = 0; i < modules.count; i++) {
		struct mapping *map = &modules.items[i];

		/* A module's size counts its data too, which may lie elsewhere. */
		if (i + 1 < modules.count && map->len > map[1].start - map->start)
			map->len = map[1].start - map->start;
		put_mapping(b, map, events->items);
	}
	free(modules.items);
}
