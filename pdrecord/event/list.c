/* --list: print this machine's events, or a binary's probes. */
#include "pdrecord/event/setup.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/message.h"
#include "common/cli/suggest.h"
#include "pdrecord/event/syntax.h"
#include "pdrecord/event/trial_open.h"
#include "pdrecord/system/tracefs.h"

struct listing {
	char *const *patterns;
	size_t printed;
	struct pd_suggestions near; /* to the first pattern */
	const struct pmu *core;	    /* whose events these are, if there are several types */
};

static bool matches(const char *pattern, const char *name, const char *kind)
{
	static const char *const kinds[] = { "hardware", "software",   "cache",	     "pmu",
					     "raw",	 "breakpoint", "tracepoint", "processor" };

	for (size_t i = 0; i < PD_COUNT(kinds); i++)
		if (strcmp(pattern, kinds[i]) == 0)
			return strcmp(pattern, kind) == 0;
	return fnmatch(pattern, name, FNM_CASEFOLD) == 0 || strcasestr(name, pattern);
}

static bool is_wanted(const struct listing *l, const char *name, const char *kind)
{
	for (char *const *pattern = l->patterns; pattern && *pattern; pattern++)
		if (matches(*pattern, name, kind))
			return true;
	return !l->patterns;
}

static void print(struct listing *l, const char *name, const char *kind, const char *detail)
{
	if (l->patterns && !l->printed)
		pd_suggestions_offer(&l->near, name);
	if (!is_wanted(l, name, kind))
		return;
	printf("%-47s %s%s%s\n", name, kind, detail ? "  " : "", detail ? detail : "");
	l->printed++;
}

static bool has_generic(const struct pmus *pmus, struct event_code code)
{
	struct perf_event_attr attr = { .type = code.type, .config = code.config };

	if (code.type == PERF_TYPE_SOFTWARE)
		return true;
	for (size_t n = 0; n < pmus->core_types; n++) {
		attr.config = code.config | (uint64_t)pmus_core(pmus, n)->type << 32;
		if (trial_has_event(&attr))
			return true;
	}
	attr.config = code.config;
	return trial_has_event(&attr);
}

static void print_generic(struct listing *l, const struct pmus *pmus)
{
	struct names names = generic_names(false);
	struct event_code code;

	for (size_t i = 0; i < names.count; i++)
		if (generic_find(names.items[i], &code) && has_generic(pmus, code))
			print(l, names.items[i],
			      code.type == PERF_TYPE_HARDWARE	? "hardware"
			      : code.type == PERF_TYPE_SOFTWARE ? "software"
								: "cache",
			      NULL);
	names_free(&names);
}

static void print_processor_event(void *listing, const char *name, const char *description)
{
	struct listing *l = listing;
	char *full = l->core ? pd_format("%s/%s/", l->core->name, name) : pd_strdup(name);

	print(l, full, "processor", description);
	free(full);
}

/* libpfm goes by the model, even where a virtual machine has no counters. */
static void print_processor(struct listing *l, const struct pmus *pmus)
{
	if (!pmus_first_core(pmus) && !getenv("LIBPFM_FORCE_PMU"))
		return;
	for (size_t n = 0; !n || n < pmus->core_types; n++) {
		l->core = pmus_core(pmus, n);
		processor_list(l->core, print_processor_event, l);
	}
	if (processor_problem() && (!l->patterns || !l->printed))
		pd_warn("%s", processor_problem());
}

static void print_pmu(struct listing *l, const struct pmu *pmu)
{
	struct names aliases = pmu_aliases(pmu), fields = pmu_fields(pmu);
	struct pd_buffer terms = { 0 };

	for (size_t i = 0; i < aliases.count; i++) {
		char *name = pd_format("%s/%s/", pmu->name, aliases.items[i]);
		char *definition = pmu_alias(pmu, aliases.items[i], "");

		print(l, name, "pmu", definition);
		free(definition);
		free(name);
	}
	for (size_t i = 0; i < fields.count; i++) {
		pd_put(&terms, fields.items[i], strlen(fields.items[i]));
		pd_put(&terms, i + 1 < fields.count ? "," : "", 1);
	}
	if (fields.count) {
		char *name = pd_format("%s/TERM=N,.../", pmu->name);

		print(l, name, "pmu", (const char *)terms.data);
		free(name);
	}
	if (pmu->type == PERF_TYPE_RAW)
		print(l, "rNNN", "raw", NULL);
	if (pmu->type == PERF_TYPE_BREAKPOINT)
		print(l, "mem:ADDR[/LEN][:rwx]", "breakpoint", NULL);
	free(terms.data);
	names_free(&aliases);
	names_free(&fields);
}

bool events_print(const struct pmus *pmus, char *const patterns[])
{
	struct stat file;

	if (patterns && strchr(*patterns, '/') && stat(*patterns, &file) == 0 &&
	    S_ISREG(file.st_mode))
		return probed_events_print(patterns);

	struct listing l = { .patterns = patterns, .near.typed = patterns ? *patterns : "" };
	struct names tracepoints = tracefs_match("*", "*");
	char *problem = tracefs_problem();

	print_generic(&l, pmus);
	for (size_t i = 0; i < pmus->all.count; i++)
		print_pmu(&l, &pmus->all.items[i]);
	for (size_t i = 0; i < tracepoints.count; i++)
		print(&l, tracepoints.items[i], "tracepoint", NULL);
	print_processor(&l, pmus);
	if (fflush(stdout) != 0 || ferror(stdout))
		pd_fail_errno("cannot write to stdout");
	if (problem && (!patterns || !l.printed))
		pd_warn("%s", problem);

	char *hint = pd_suggestions_finish(&l.near);

	if (!l.printed)
		pd_error("--list: no event of this machine matches%s", hint);
	free(hint);
	free(problem);
	names_free(&tracepoints);
	return l.printed > 0;
}
