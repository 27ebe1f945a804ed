#include "common/binary/kernel.h"

#include <sys/utsname.h>

char *pd_module_name(const char *path)
{
	const char *base = basename(path), *suffix = strstr(base, ".ko");

	if (!suffix || suffix == base || (suffix[3] && suffix[3] != '.'))
		return NULL;

	char *name = pd_format("%.*s", (int)(suffix - base), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

bool pd_is_kernel_image(const char *path)
{
	return strncmp(path, PD_KERNEL_NAME, strlen(PD_KERNEL_NAME) - 1) == 0 ||
	       (path[0] != '[' && strstr(basename(path), "vmlinu") &&
		!strstr(basename(path), ".ko"));
}

enum pd_match pd_compare_kernel(const struct pd_meta *meta, const struct pd_build_id *recorded)
{
	const char *release = pd_feature_text(meta, PD_FEATURE_OSRELEASE);
	struct pd_build_id running = pd_build_id_of_notes(PD_KERNEL_NOTES);
	struct utsname here;

	if (recorded->size && running.size)
		return pd_build_id_equal(&running, recorded) ? PD_SAME : PD_DIFFERS;
	if (!*release || uname(&here) != 0)
		return PD_UNKNOWN;
	return strcmp(release, here.release) == 0 && !pd_is_elsewhere(meta) ? PD_SAME : PD_DIFFERS;
}
