/* The argument of -e.  pdrecord(1) has the grammar.  Nothing here opens an event. */
#include "pdrecord/event/syntax.h"

#include <linux/hw_breakpoint.h>
#include <stdlib.h>

#include "common/cli/suggest.h"
#include "common/record/meta.h"
#include "pdrecord/system/tracefs.h"

#define NAME_STOPS ":/,{} "

struct parser {
	struct scanner *s;
	const struct pmus *pmus;
	struct event_list *events;

	/* An event or group is parsed once for each core type, if it turns out to depend on it. */
	const struct pmu *core; /* NULL if there are not several */
	bool depends_on_core, missing_on_core;
};

static struct event *add_on_pmu(struct parser *p, const struct pmu *pmu, char *name)
{
	struct event *event = event_list_add(p->events, name, pmu->type, 0);

	event->one_core_type = pmu->is_core && p->core;
	event->cpu_only = pmu->cpu_only;
	if (event->one_core_type || event->cpu_only)
		id_set_add_all(&event->cpus, &pmu->cpus);
	return event;
}

/* Such as "cpu_core/cycles,period=9/", with the terms that were typed from `terms` on. */
static void name_on_pmu(struct event *event, const struct pmu *pmu, const char *name,
			const char *terms, const char *end)
{
	int length = end - terms > 2 ? (int)(end - terms - 2) : 0;

	free(event->base_name);
	event->base_name = pd_format("%s/%s%s%.*s/", pmu->name, name, *name && length ? "," : "",
				     length, length ? terms + 1 : "");
}

static bool add_plain(struct parser *p, const char *name, struct event_code code)
{
	struct scanner *s = p->s;
	const char *terms = s->at;
	bool per_core = p->core && (code.type == PERF_TYPE_HARDWARE ||
				    code.type == PERF_TYPE_HW_CACHE || code.type == PERF_TYPE_RAW);
	struct event *event =
	    per_core ? add_on_pmu(p, p->core, NULL) : event_list_add(p->events, NULL, 0, 0);

	const struct pmu *fields = code.type != PERF_TYPE_RAW ? NULL
				   : per_core		      ? p->core
							      : pmus_first_core(p->pmus);

	event->attr.config = code.config;
	event->attr.config1 = code.config1;
	if (!per_core || code.type != PERF_TYPE_RAW)
		event->attr.type = code.type;
	if (per_core && code.type != PERF_TYPE_RAW)
		event->attr.config |= (uint64_t)p->core->type << 32;
	if (code.type == PERF_TYPE_TRACEPOINT)
		event->tracepoint = pd_strdup(name);
	p->depends_on_core |= per_core;
	if (scan_take(s, "/") && !terms_parse(s, fields, event))
		return false;
	if (per_core)
		name_on_pmu(event, p->core, name, terms, s->at);
	else
		event->base_name = pd_format("%s%.*s", name, (int)(s->at - terms), terms);
	return true;
}

static bool fail_near(struct parser *p, const char *where, const char *what, const char *typed,
		      struct names known)
{
	struct pd_suggestions near = { .typed = typed };

	for (size_t i = 0; *typed && i < known.count; i++)
		pd_suggestions_offer(&near, known.items[i]);

	char *hint = pd_suggestions_finish(&near);
	const char *problem =
	    strpbrk(typed, "._") && !strchr(typed, ':') ? processor_problem() : NULL;

	scan_fail(p->s, where, "unknown %s \"%s\"%s%s", what, typed, *hint ? hint : "; ",
		  *hint	    ? ""
		  : problem ? problem
			    : "--list shows what this machine has");
	free(hint);
	names_free(&known);
	return false;
}

static void take_names(struct names *names, struct names more)
{
	for (size_t i = 0; i < more.count; i++)
		*PD_PUSH(*names) = more.items[i];
	free(more.items);
}

static bool fail_unknown(struct parser *p, const char *start, const char *name)
{
	struct names known = generic_names(true);
	bool has_terms = *p->s->at == '/';

	for (size_t i = 0; i < p->pmus->all.count; i++) {
		take_names(&known, pmu_aliases(&p->pmus->all.items[i]));
		if (has_terms)
			*PD_PUSH(known) = pd_strdup(p->pmus->all.items[i].name);
	}
	for (size_t n = 0; !n || n < p->pmus->core_types; n++)
		take_names(&known, terms_processor_names(pmus_core(p->pmus, n)));
	if (strchr(name, '_') && !has_terms) /* a tracepoint without its system, perhaps */
		take_names(&known, tracefs_match("*", name));
	return fail_near(p, start, has_terms ? "PMU or event" : "event", name, known);
}

static bool add_tracepoints(struct parser *p, const char *start, const char *system)
{
	struct scanner *s = p->s;
	char *glob = scan_until(s, NAME_STOPS), *problem = tracefs_problem();
	struct names found = tracefs_match(system, glob);
	const char *terms = s->at;
	bool ok = true;

	char *dotted = pd_format("%s.%s", system, glob);

	if (!found.count && processor_find(dotted, NULL, &(struct event_code){ 0 })) {
		ok = scan_fail(s, start, "unknown event; did you mean %s?", dotted);
	} else if (problem) {
		s->machine_fault = true;
		ok = scan_fail(s, start, "%s", problem);
	} else if (!found.count) {
		char *typed = pd_format("%s:%s", system, glob);

		ok = fail_near(p, start, "tracepoint", typed, tracefs_match("*", "*"));
		free(typed);
	}
	for (size_t i = 0; ok && i < found.count; i++) {
		struct event_code code = { .type = PERF_TYPE_TRACEPOINT };

		s->at = terms;
		s->machine_fault = !tracefs_id(found.items[i], &code.config);
		ok = s->machine_fault ? scan_fail(s, start,
						  "no permission to read the id of %s; "
						  "run as root",
						  found.items[i])
				      : add_plain(p, found.items[i], code);
	}
	names_free(&found);
	free(dotted);
	free(problem);
	free(glob);
	return ok;
}

static bool take_number(struct scanner *s, uint64_t *value, const char *what)
{
	const char *start = s->at;
	char *word = scan_until(s, NAME_STOPS);
	bool ok = scan_number(word, value);

	free(word);
	return ok || scan_fail(s, start, "expected %s, as in mem:0x1000/8:w", what);
}

static bool take_access(struct scanner *s, struct perf_event_attr *attr)
{
	attr->bp_type = HW_BREAKPOINT_RW;
	if (*s->at != ':' || !strspn(s->at + 1, "rwx"))
		return true;

	const char *start = ++s->at;

	for (attr->bp_type = 0; strspn(s->at, "rwx"); s->at++)
		attr->bp_type |= *s->at == 'r'	 ? HW_BREAKPOINT_R
				 : *s->at == 'w' ? HW_BREAKPOINT_W
						 : HW_BREAKPOINT_X;
	if (attr->bp_type & HW_BREAKPOINT_X && attr->bp_type & HW_BREAKPOINT_RW)
		return scan_fail(s, start, "a breakpoint is on code (x) or on data (rw), not both");
	return true;
}

/* The length that the kernel wants of a breakpoint on code. */
static uint64_t instruction_length(void)
{
#if defined(__aarch64__)
	return HW_BREAKPOINT_LEN_4;
#else
	return sizeof(long);
#endif
}

static bool add_breakpoint(struct parser *p, const char *start)
{
	struct scanner *s = p->s;
	struct event *event = event_list_add(p->events, NULL, PERF_TYPE_BREAKPOINT, 0);
	uint64_t address = 0, length = 0;

	if (!take_number(s, &address, "an address"))
		return false;
	if (*s->at == '/' && strspn(s->at + 1, "0123456789")) {
		const char *where = ++s->at;

		if (!take_number(s, &length, "a length") || !length)
			return scan_fail(s, where, "a breakpoint covers at least one byte");
	}
	if (!take_access(s, &event->attr))
		return false;
	if (!length)
		length = event->attr.bp_type == HW_BREAKPOINT_X ? instruction_length() : 4;
	event->attr.bp_addr = address;
	event->attr.bp_len = length;
	if (scan_take(s, "/") && !terms_parse(s, NULL, event))
		return false;
	event->base_name = pd_format("%.*s", (int)(s->at - start), start);
	return true;
}

/* After "uprobe:" or "usdt:".  A binary's path has slashes, so terms can only follow the rest. */
static bool add_probe(struct parser *p, const char *start, bool is_static)
{
	struct scanner *s = p->s;

	for (int left = is_static ? 3 : 2; left--;) {
		size_t length = scan_name_length(s->at, left ? ":," : ":,/}");

		s->at += length;
		while (length && !left && s->at[-1] == ' ')
			s->at--;
		if (!length || (left && !scan_take(s, ":")))
			return scan_fail(s, s->at, "expected %s",
					 is_static ? "usdt:BINARY:PROVIDER:NAME"
						   : "uprobe:BINARY:FUNCTION");
	}

	char *name = pd_format("%.*s", (int)(s->at - start), start);
	bool ok = add_plain(p, name, (struct event_code){ .type = PERF_TYPE_TRACEPOINT });

	p->events->items[p->events->count - 1].is_uprobe = true;
	free(name);
	return ok;
}

/* NAME/TERMS/, on each PMU that the name means.  True also if there is none. */
static bool add_pmu_events(struct parser *p, const char *name)
{
	const char *terms = p->s->at;
	const struct pmu *exact = pmus_find(p->pmus, name);

	for (size_t i = 0; i < p->pmus->all.count; i++) {
		const struct pmu *pmu = &p->pmus->all.items[i];
		bool any_core = pmu->is_core && strcmp(name, "cpu") == 0;

		if (exact ? pmu != exact : !any_core && !pmu_answers_to(pmu, name))
			continue;
		if (!exact && pmu->is_core && p->core) {
			p->depends_on_core = true;
			if (pmu != p->core)
				continue;
		}

		struct event *event = add_on_pmu(p, pmu, NULL);

		p->s->at = terms + 1;
		if (!terms_parse(p->s, pmu, event))
			return false;
		name_on_pmu(event, pmu, "", terms, p->s->at);
	}
	return true;
}

/* An alias alone, on each PMU that has it.  True also if there is none. */
static bool add_aliases(struct parser *p, const char *name)
{
	const char *terms = p->s->at;
	size_t first = p->events->count;
	const struct pmu *elsewhere = NULL;

	for (size_t i = 0; i < p->pmus->all.count; i++) {
		const struct pmu *pmu = &p->pmus->all.items[i];
		char *definition = pmu_alias(pmu, name, "");
		bool found = definition != NULL;

		free(definition);
		p->depends_on_core |= found && pmu->is_core && p->core;
		if (found && pmu->is_core && p->core && pmu != p->core)
			elsewhere = pmu;
		if (!found || pmu == elsewhere)
			continue;

		struct event *event = add_on_pmu(p, pmu, NULL);

		p->s->at = terms;
		if (!terms_parse_alias(p->s, pmu, name, event))
			return false;
		if (event->one_core_type || event->cpu_only)
			name_on_pmu(event, pmu, name, terms, p->s->at);
		else
			event->base_name =
			    pd_format("%s%.*s", name, (int)(p->s->at - terms), terms);
	}
	if (p->events->count > first || !elsewhere)
		return true;
	p->missing_on_core = true; /* so this pass is void, but it must get past the terms */
	return terms_parse_alias(p->s, elsewhere, name, add_on_pmu(p, elsewhere, NULL));
}

/* One of the processor's own events.  True also if there is no such. */
static bool add_processor_event(struct parser *p, const char *name)
{
	struct event_code code;

	if (processor_find(name, p->core, &code))
		return add_plain(p, name, code);
	for (size_t n = 0; n < p->pmus->core_types; n++) {
		if (processor_find(name, pmus_core(p->pmus, n), &code)) {
			p->missing_on_core = true;
			return add_plain(p, name, code);
		}
	}
	return true;
}

/* After a name: whether a colon follows, and then a word that cannot be meant as modifiers. */
static bool looks_like_tracepoint(const char *rest, size_t least)
{
	size_t length = *rest == ':' ? strcspn(rest + 1, NAME_STOPS) : 0;

	return length >= least && strspn(rest + 1, MODIFIER_LETTERS) < length;
}

static bool add_named(struct parser *p, const char *start, const char *name)
{
	struct scanner *s = p->s;
	size_t first = p->events->count;
	struct event_code code;

	if (generic_find(name, &code) ||
	    (generic_find_raw(name, &code) && !looks_like_tracepoint(s->at, 3)))
		return add_plain(p, name, code);
	if (strcmp(name, "mem") == 0 && scan_take(s, ":"))
		return add_breakpoint(p, start);
	if ((strcmp(name, "uprobe") == 0 || strcmp(name, "usdt") == 0) && scan_take(s, ":"))
		return add_probe(p, start, strcmp(name, "usdt") == 0);
	if (*s->at == '/' && !add_pmu_events(p, name))
		return false;
	if (p->events->count == first && !looks_like_tracepoint(s->at, 3) && !add_aliases(p, name))
		return false;
	if (p->events->count == first && !looks_like_tracepoint(s->at, 3) &&
	    !add_processor_event(p, name))
		return false;
	if (p->events->count > first)
		return true;
	if (looks_like_tracepoint(s->at, 1) && scan_take(s, ":"))
		return add_tracepoints(p, start, name);
	return fail_unknown(p, start, name);
}

static void skip_spaces(struct scanner *s)
{
	s->at += strspn(s->at, " ");
}

static bool parse_event(struct parser *p)
{
	struct scanner *s = p->s;

	skip_spaces(s);

	const char *start = s->at;
	size_t first = p->events->count;
	char *name = scan_until(s, NAME_STOPS);
	bool ok = *s->at == '{' ? scan_fail(s, s->at, "a group cannot hold another")
				: add_named(p, start, name);

	free(name);
	if (ok && (scan_take(s, ":") || (s->at[-1] == '/' && strcspn(s->at, ",} "))))
		ok = modifiers_parse(s, p->events->items + first, p->events->count - first, false);
	if (ok && p->events->count > PD_EVENTS_MAX - 1)
		ok = scan_fail(s, start, "more than %d events", PD_EVENTS_MAX - 1);
	skip_spaces(s);
	return ok;
}

/* Give all members the CPUs that they have in common; false if there are none. */
static bool share_cpus(struct event *members, size_t count)
{
	struct event *leader = members;

	for (size_t i = 1; i < count; i++) {
		if (!members[i].cpus.count)
			continue;
		if (!leader->cpus.count)
			id_set_add_all(&leader->cpus, &members[i].cpus);
		id_set_intersect(&leader->cpus, &members[i].cpus);
		leader->cpu_only |= members[i].cpu_only;
		leader->one_core_type |= members[i].one_core_type;
		if (!leader->cpus.count)
			return false;
	}
	for (size_t i = 1; i < count; i++) {
		members[i].cpus.count = 0;
		id_set_add_all(&members[i].cpus, &leader->cpus);
		members[i].cpu_only = leader->cpu_only;
		members[i].one_core_type = leader->one_core_type;
	}
	return true;
}

static bool parse_group(struct parser *p)
{
	struct scanner *s = p->s;
	const char *start = s->at, *brace = strchr(start, '{');
	size_t first = p->events->count;

	s->at = brace + 1;
	do {
		if (!parse_event(p))
			return false;
	} while (scan_take(s, ","));
	if (!scan_take(s, "}"))
		return scan_fail(s, s->at, "expected , or } in the group");

	struct event *members = p->events->items + first;
	size_t count = p->events->count - first;

	if (brace > start)
		members->group_name = pd_format("%.*s", (int)(brace - start), start);
	for (size_t i = 1; i < count; i++) {
		members[i].leader = first;
		if (members[i].attr.pinned || members[i].attr.exclusive)
			return scan_fail(s, start, "only a group's first event can have :D or :e");
	}
	p->missing_on_core |= !share_cpus(members, count);
	return !scan_take(s, ":") || modifiers_parse(s, members, count, true);
}

static bool parse_item(struct parser *p)
{
	skip_spaces(p->s);

	const char *start = p->s->at;
	bool is_group = start[strcspn(start, NAME_STOPS)] == '{';
	size_t before = p->events->count, n = 0;

	do {
		size_t first = p->events->count;

		p->core = pmus_core(p->pmus, n);
		p->depends_on_core = p->missing_on_core = false;
		p->s->at = start;
		if (!(is_group ? parse_group(p) : parse_event(p)))
			return false;
		if (p->missing_on_core)
			event_list_truncate(p->events, first);
	} while (p->depends_on_core && ++n < p->pmus->core_types);
	skip_spaces(p->s);
	return p->events->count > before ||
	       scan_fail(p->s, start, "no CPU has all the events of this group; split it by PMU");
}

bool events_parse(struct scanner *s, const struct pmus *pmus, struct event_list *events)
{
	struct parser p = { .s = s, .pmus = pmus, .events = events };

	do {
		if (!parse_item(&p))
			return false;
	} while (scan_take(s, ","));
	return !*s->at || scan_fail(s, s->at, "expected a comma, not \"%.20s\"", s->at);
}
