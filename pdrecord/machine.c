#include "pdrecord/machine.h"

#include <stdlib.h>

#include "common/memory.h"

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
