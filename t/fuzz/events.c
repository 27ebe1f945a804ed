/* The argument of pdrecord -e, on the machine that seeds.py makes. */
#include <assert.h>
#include <stdlib.h>

#include "pdrecord/event/syntax.h"
#include "t/fuzz/fuzz.h"

enum { TEXT_MAX = 512 }; /* every name costs a search of sysfs */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	setenv("PD_SYSROOT", "machine", 0);
	setenv("LIBPFM_FORCE_PMU", "ix86arch",
	       0); /* a short table, as near matches search it all */

	char *text =
	    pd_format("%.*s", (int)(size < TEXT_MAX ? size : TEXT_MAX), (const char *)data);
	struct scanner s = { .text = text, .at = text };
	struct pmus pmus = pmus_load();
	struct event_list events = { 0 };

	if (size % 3 == 0)
		pmus.core_types = 0;

	bool ok = events_parse(&s, &pmus, &events);

	assert(ok ? events.count && !s.problem : s.problem != NULL);
	for (size_t i = 0; ok && i < events.count; i++) {
		const struct event *event = &events.items[i];
		char *name = event_name(event);

		assert(*name && event->leader <= i);
		assert(event->leader == i || events.items[i - 1].leader == event->leader);
		free(name);
	}
	event_list_free(&events);
	pmus_free(&pmus);
	free(s.problem);
	free(text);
	return 0;
}
