#include "pdprint/model/runtimes.h"

/* "py::f:/lib/a/b.py" gives "f (b.py)".  A file such as __init__.py keeps its folder. */
static char *brief_with_file(const char *name)
{
	if (strncmp(name, "py::", 4) != 0 && strncmp(name, "js::", 4) != 0)
		return pd_strdup(name);

	const char *function = name + 4, *colon = strchr(function, ':');

	if (!colon)
		return pd_strdup(name);

	const char *file = colon + 1, *folder = file;

	for (const char *at = file; *at; at++) {
		if (*at == '/') {
			folder = file;
			file = at + 1;
		}
	}
	return pd_format("%.*s (%s)", (int)(colon - function), function,
			 strncmp(file, "__", 2) ? file : folder);
}

/* "java.util.TreeMap.put" gives "TreeMap.put".  A package's parts begin with small letters. */
static char *brief_without_package(const char *name)
{
	while (*name >= 'a' && *name <= 'z') {
		const char *dot = name + strcspn(name, ".(");

		if (*dot != '.' || dot[1 + strcspn(dot + 1, ".(")] != '.')
			break; /* only the class and the method are left */
		name = dot + 1;
	}
	return pd_strdup(name);
}

static const struct runtime runtimes[] = {
	{ "[python]", "Python", brief_with_file },
	{ "[java]", "Java", brief_without_package },
	{ "[js]", "JavaScript", brief_with_file },
};

const struct runtime *runtime_of(const struct pd_hist *h, const struct pd_frame *frame)
{
	const char *dso = pd_hist_text(h, h->objects.items[frame->object].name);

	for (size_t n = 0; *dso == '[' && n < PD_COUNT(runtimes); n++)
		if (strcmp(dso, runtimes[n].dso) == 0)
			return &runtimes[n];
	return NULL;
}

const char *runtime_name(const struct pd_hist *h)
{
	const struct runtime *found = NULL;

	for (size_t n = 1; n < h->frames.count; n++) {
		const struct runtime *runtime = runtime_of(h, &h->frames.items[n]);

		if (runtime && found && runtime != found)
			return "Runtime";
		found = runtime ? runtime : found;
	}
	return found ? found->name : NULL;
}
