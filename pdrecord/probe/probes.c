#include "pdrecord/probe/probes.h"

#include <fnmatch.h>

#include "common/cli/suggest.h"
#include "common/record/timing.h"
#include "pdrecord/elf/debug_info.h"
#include "pdrecord/elf/exits.h"
#include "pdrecord/elf/instructions.h"
#include "pdrecord/elf/usdt.h"
#include "pdrecord/probe/calls.h"
#include "pdrecord/probe/registers.h"
#include "pdrecord/syntax/scan.h"

enum { FUNCTIONS_MAX = 1000 }; /* the kernel takes milliseconds to remove each */

static struct binaries *binaries_of(struct probes *p)
{
	if (!p->binaries.count)
		p->binaries = program_binaries(p->target, p->command);
	return &p->binaries;
}

static struct registry *registry_of(struct probes *p)
{
	if (!p->registry)
		p->registry = registry_open();
	return p->registry;
}

static void find(struct probes *p, const char *text, struct matches *found)
{
	lookup_functions(binaries_of(p), text, found);
	if (found->count > FUNCTIONS_MAX)
		pd_misuse("%s: that makes %zu functions, and at most %d can be probed", text,
			  found->count, FUNCTIONS_MAX);
}

static void add_entry(struct probes *p, const char *event, const struct match *m, uint32_t types)
{
	const struct function *f = m->function;
	struct pd_buffer fields = { 0 };
	struct matches parts = lookup_parts(m);

	registers_put_arguments(&fields, m->binary, types);
	registers_put_frame(&fields, m->binary);
	pd_put_zeros(&fields, 1);

	uint64_t entry = instructions_lack ? f->address : entry_find(m->binary, f->address);

	if (!entry && !m->by_glob)
		pd_fail("the kernel cannot probe the first instruction of %s", f->name);
	if (entry) {
		pd_note("probing %s in %s", f->name, m->binary->path);
		registry_add(registry_of(p), event,
			     &(struct probe){ m->binary, entry, .fields = (char *)fields.data });
	} else {
		pd_warn("%s is left out: the kernel cannot probe its first instruction", f->name);
	}
	if (parts.count)
		pd_warn("callers of %s may go straight to %s, which this event does not see; "
			"--calls counts both",
			f->name, parts.items->function->name);
	free(parts.items);
	free(fields.data);
}

/* An event's field has one type, so its functions must agree on that. */
static void add_functions(struct probes *p, const char *event, const char *text)
{
	struct matches found = { 0 };
	uint32_t types = 0;

	find(p, text, &found);
	for (size_t i = 0; i < found.count && (!i || types); i++) {
		uint32_t own = debug_info_types(found.items[i].binary, found.items[i].function);

		types = !i || own == types ? own : 0;
	}
	for (size_t i = 0; i < found.count; i++)
		add_entry(p, event, &found.items[i], types);
	free(found.items);
}

/* An event's field has one type, so it is the narrowest of all its sites'; 0 if one lacks it. */
static int shared_size(const struct binary *b, const struct usdt_probes *usdts, int n,
		       const char *text)
{
	int shared = 0, size;
	bool fetched = true, differs = false;

	for (size_t i = 0; i < usdts->count; i++) {
		char *fetch = usdt_argument(b, &usdts->items[i], n, &size);

		fetched &= fetch != NULL;
		differs |= i && abs(size) != abs(shared);
		shared = !shared || (size && abs(size) < abs(shared)) ? size : shared;
		free(fetch);
	}
	if (shared && !fetched)
		pd_warn("usdt:%s has no arg%d: the kernel cannot fetch it at every site", text,
			n + 1);
	else if (differs)
		pd_warn("usdt:%s: the sites differ in the size of arg%d, so it is cut to %d bits",
			text, n + 1, 8 * abs(shared));
	return fetched ? shared : 0;
}

static struct usdt_probes find_usdt_probes(const struct binary *b, const char *pattern)
{
	struct usdt_probes usdts = usdt_probes_of(b);
	struct pd_suggestions near = { .typed = pattern };
	size_t kept = 0;

	for (size_t i = 0; i < usdts.count; i++) {
		char *name = pd_format("%s:%s", usdts.items[i].provider, usdts.items[i].name);

		pd_suggestions_offer(&near, name);
		if (fnmatch(pattern, name, 0) == 0)
			usdts.items[kept++] = usdts.items[i];
		free(name);
	}

	char *hint = pd_suggestions_finish(&near);

	if (!kept)
		pd_fail("no static probe \"%s\" in %s%s", pattern, b->path,
			*hint	      ? hint
			: usdts.count ? "; --list BINARY shows what there is"
				      : ", which has none");
	free(hint);
	usdts.count = kept;
	return usdts;
}

static void add_marks(struct probes *p, const char *event, const char *text)
{
	char *path = pd_format("%.*s", (int)strcspn(text, ":"), text);
	struct binary *b = binaries_named(binaries_of(p), path);
	int sizes[USDT_ARGUMENTS], size;

	registers_check(b);
	binary_load(b);

	struct usdt_probes usdts = find_usdt_probes(b, text + strlen(path) + 1);

	for (int n = 0; n < USDT_ARGUMENTS; n++)
		sizes[n] = shared_size(b, &usdts, n, text);
	for (const struct usdt_probe *m = usdts.items; m && m < usdts.items + usdts.count; m++) {
		char *fields = pd_strdup("");

		for (int n = 0; n < USDT_ARGUMENTS; n++) {
			if (!sizes[n])
				continue;

			char *fetch = usdt_argument(b, m, n, &size), *before = fields;

			fields = pd_format("%s arg%d=%s:%c%d", before, n + 1, fetch,
					   sizes[n] < 0 ? 's' : 'u', 8 * abs(sizes[n]));
			free(before);
			free(fetch);
		}
		registry_add(registry_of(p), event,
			     &(struct probe){ b, m->address, m->semaphore, fields });
		free(fields);
	}
	free(usdts.items);
	free(path);
}

char *probes_make(struct probes *p, const char *text)
{
	size_t kind = strcspn(text, ":");
	char *event = pd_format("%.*s%u", (int)kind, text, ++p->events);

	(strncmp(text, "usdt:", 5) == 0 ? add_marks : add_functions)(p, event, text + kind + 1);

	char *tracepoint = registry_tracepoint(registry_of(p), event);

	free(event);
	return tracepoint;
}

void probes_time(struct probes *p, const char *const lists[], size_t count, char **entries,
		 char **exits)
{
	struct matches found = { 0 };

	for (size_t i = 0; i < count; i++) {
		const char *at = lists[i];

		do {
			char *text = pd_format("%.*s", (int)scan_name_length(at, ","), at);

			find(p, text, &found);
			at += strlen(text);
			free(text);
		} while (*at++);
	}
	calls_probe(registry_of(p), &p->binaries, &found);
	*exits = registry_tracepoint(p->registry, CALLS_EVENT PD_RETURN_SUFFIX);
	*entries = registry_tracepoint(p->registry, CALLS_EVENT);
	free(found.items);
}

void probes_forget_binaries(struct probes *p)
{
	binaries_free(&p->binaries);
	p->binaries = (struct binaries){ 0 };
}
