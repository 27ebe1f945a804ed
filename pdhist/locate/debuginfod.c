/* The library is loaded on demand: with its dependencies it would triple pdhist's start-up time. */
#include "pdhist/locate/locate.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/message.h"

struct debuginfod_link {
	debuginfod_client *client; /* NULL if there can be none */
	typeof(debuginfod_end) *end;
	typeof(debuginfod_find_debuginfo) *find_debug_file, *find_code;
};

static struct debuginfod_link *connect_to_servers(void)
{
	struct debuginfod_link *link = pd_alloc(1, sizeof(*link));
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
	typeof(debuginfod_begin) *begin = library ? dlsym(library, "debuginfod_begin") : NULL;

	if (!begin) {
		pd_warn("DEBUGINFOD_URLS is not used: it needs libdebuginfod1 (%s)", dlerror());
		return link;
	}
	link->end = dlsym(library, "debuginfod_end");
	link->find_debug_file = dlsym(library, "debuginfod_find_debuginfo");
	link->find_code = dlsym(library, "debuginfod_find_executable");
	link->client = begin();
	return link;
}

char *debuginfod_fetch(struct debuginfod_link **link, const struct pd_build_id *id, bool debug_file)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	char *path = NULL;

	if (!urls || !*urls || !id->size)
		return NULL;
	*link = *link ? *link : connect_to_servers();
	if (!(*link)->client)
		return NULL;

	/* An old record pads a 16-byte id to 20 with zeros, which a server would not match. */
	int size = id->size == PD_BUILD_ID_MAX && !pd_load32(id->bytes + 16) ? 16 : id->size;
	int fd = (debug_file ? (*link)->find_debug_file
			     : (*link)->find_code)((*link)->client, id->bytes, size, &path);

	/* Any other failure is the servers', and would cost the same wait for every file. */
	if (fd < 0 && fd != -ENOENT && fd != -EFBIG) {
		pd_warn("DEBUGINFOD_URLS: %s; no more files are asked for, so names may be missing",
			fd == -ETIME ? "no answer within DEBUGINFOD_TIMEOUT" : strerror(-fd));
		(*link)->end((*link)->client);
		(*link)->client = NULL;
	}
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

void debuginfod_close(struct debuginfod_link *link)
{
	if (link && link->client)
		link->end(link->client);
	free(link);
}
