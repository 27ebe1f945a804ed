/* A static program cannot load the modules of NSS, so it knows only the local users. */
#include "pdrecord/system/user.h"

#include <stdio.h>
#include <string.h>

const struct passwd *user_find(const char *name)
{
	FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *entry = NULL;

	while (file && (entry = fgetpwent(file)) && strcmp(entry->pw_name, name) != 0)
		continue;
	if (file)
		fclose(file);
	return entry;
}
