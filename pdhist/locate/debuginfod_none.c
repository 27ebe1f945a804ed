#include "pdhist/locate/locate.h"

#include <stdlib.h>

#include "common/base/message.h"

struct debuginfod_link {
	bool warned;
};

char *debuginfod_fetch(struct debuginfod_link **link, const struct pd_build_id *id, bool debug_file)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	(void)debug_file;
	if (urls && *urls && id->size && !*link) {
		*link = pd_alloc(1, sizeof(**link));
		pd_warn("DEBUGINFOD_URLS is not used: pd was built without libdebuginfod-dev");
	}
	return NULL;
}

void debuginfod_close(struct debuginfod_link *link)
{
	free(link);
}
