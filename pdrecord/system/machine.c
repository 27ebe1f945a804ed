#include "pdrecord/system/machine.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

char *machine_path(const char *path)
{
	const char *root = secure_getenv("PD_SYSROOT");

	return pd_format("%s%s", root ? root : "", path);
}

FILE *machine_open(const char *path)
{
	char *full = machine_path(path);
	FILE *file = fopen(full, "re");

	free(full);
	return file;
}

/* Where line's value starts, if it has that key.  No key matches any line, whole. */
static const char *value_of(const char *line, const char *key)
{
	if (!key)
		return line;
	if (strncmp(line, key, strlen(key)) != 0)
		return NULL;
	line += strlen(key);
	line += strspn(line, " \t");
	return *line == ':' ? line + 1 + strspn(line + 1, " \t") : NULL;
}

char *machine_field(const char *path, const char *key)
{
	FILE *file = machine_open(path);
	char *line = NULL, *found = NULL;
	size_t capacity = 0;

	if (!file)
		return NULL;
	while (!found && getline(&line, &capacity, file) > 0) {
		const char *value = value_of(line, key);

		if (value)
			found = pd_format("%.*s", (int)strcspn(value, "\n"), value);
	}
	free(line);
	fclose(file);
	return found;
}

char *machine_line(const char *path)
{
	return machine_field(path, NULL);
}

long machine_setting(const char *name, long fallback)
{
	char *path = pd_format("/proc/sys/kernel/%s", name);
	char *text = machine_line(path);
	long value = text ? strtol(text, NULL, 10) : fallback;

	free(text);
	free(path);
	return value;
}

bool machine_has(const char *path)
{
	char *full = machine_path(path);
	bool found = access(full, F_OK) == 0;

	free(full);
	return found;
}

void machine_read(const char *path, struct pd_buffer *b)
{
	FILE *file = machine_open(path);
	char block[4096];

	if (!file)
		return;
	for (size_t size; (size = fread(block, 1, sizeof(block), file));)
		pd_put(b, block, size);
	fclose(file);
}

struct names machine_list(const char *path, const char *glob)
{
	char *full = machine_path(path);
	DIR *folder = opendir(full);
	struct names names = { 0 };

	free(full);
	if (!folder)
		return names;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.' && fnmatch(glob, entry->d_name, 0) == 0)
			*PD_PUSH(names) = pd_strdup(entry->d_name);
	closedir(folder);
	names_sort(&names);
	return names;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void names_sort(struct names *names)
{
	size_t kept = 0;

	if (names->count)
		qsort(names->items, names->count, sizeof(char *), compare_names);
	for (size_t i = 0; i < names->count; i++) {
		if (kept && strcmp(names->items[kept - 1], names->items[i]) == 0)
			free(names->items[i]);
		else
			names->items[kept++] = names->items[i];
	}
	names->count = kept;
}

void names_free(struct names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i]);
	free(names->items);
}
