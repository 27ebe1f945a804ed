#include "common/binary/debug_paths.h"

#include "common/binary/recorded.h"

struct pd_debug_paths pd_debug_paths(const char *root, const char *path, const char *link,
				     const struct pd_build_id *id)
{
	const char *slash = strrchr(path, '/');
	int folder = slash ? (int)(slash + 1 - path) : 0;
	struct pd_debug_paths p = { 0 };

	if (link) {
		p.items[p.count++] = pd_format("%s%.*s%s", root, folder, path, link);
		p.items[p.count++] = pd_format("%s%.*s.debug/%s", root, folder, path, link);
		p.items[p.count++] =
		    pd_format("%s" PD_DEBUG_ROOT "%.*s%s", root, folder, path, link);
	}
	if (id->size) {
		p.items[p.count++] = pd_build_id_path(root, PD_DEBUG_ROOT, id, ".debug");
		p.items[p.count++] = pd_format("%s" PD_DEBUG_ROOT "%s.debug", root, path);
		p.items[p.count++] = pd_format("%s" PD_DEBUG_ROOT "%s", root, path);
	}
	return p;
}
