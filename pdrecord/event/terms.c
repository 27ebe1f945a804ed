/* What stands between the slashes of cpu/event=0x3c,period=1000/ or cycles/freq=99/. */
#include "pdrecord/event/syntax.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/cli/suggest.h"

struct terms {
	struct scanner *s;
	const char *where; /* the term at hand */
	const struct pmu *pmu;
	struct event *event;
	struct names missing; /* the fields that an alias leaves open, as "core=?" does */
};

enum term_kind {
	TERM_CONFIG,
	TERM_CONFIG1,
	TERM_CONFIG2,
	TERM_PERIOD,
	TERM_FREQ,
	TERM_MAX_STACK,
	TERM_STACK_SIZE,
	TERM_NO_INHERIT,
	TERM_NAME,
	TERM_CALL_GRAPH,
	TERM_BRANCH_TYPE,
};

/* Those that every event takes.  One with no max has a word for its value. */
static const struct common_term {
	const char *name;
	uint64_t min, max;
} common_terms[] = {
	[TERM_CONFIG] = { "config", 0, UINT64_MAX },
	[TERM_CONFIG1] = { "config1", 0, UINT64_MAX },
	[TERM_CONFIG2] = { "config2", 0, UINT64_MAX },
	[TERM_PERIOD] = { "period", 1, INT64_MAX },
	[TERM_FREQ] = { "freq", 1, INT32_MAX },
	[TERM_MAX_STACK] = { "max-stack", 1, UINT16_MAX },
	[TERM_STACK_SIZE] = { "stack-size", 1, DUMP_MAX },
	[TERM_NO_INHERIT] = { "no-inherit", 0, 1 },
	[TERM_NAME] = { "name", 0, 0 },
	[TERM_CALL_GRAPH] = { "call-graph", 0, 0 },
	[TERM_BRANCH_TYPE] = { "branch_type", 0, 0 },
};

static void set_number(struct event *event, enum term_kind kind, uint64_t value)
{
	struct perf_event_attr *attr = &event->attr;

	if (kind == TERM_CONFIG) {
		attr->config = value;
	} else if (kind == TERM_CONFIG1) {
		attr->config1 = value;
	} else if (kind == TERM_CONFIG2) {
		attr->config2 = value;
	} else if (kind == TERM_PERIOD || kind == TERM_FREQ) {
		attr->sample_period = value;
		attr->freq = kind == TERM_FREQ;
	} else if (kind == TERM_MAX_STACK) {
		event->call_graph.depth = (uint16_t)value;
	} else if (kind == TERM_STACK_SIZE) {
		event->call_graph.dump_size = (uint32_t)(value + 7) / 8 * 8;
	} else {
		event->no_inherit = value;
	}
}

static bool set_word(struct terms *t, enum term_kind kind, const char *word)
{
	struct event *event = t->event;
	uint64_t branches = 0;
	char *problem = NULL;

	if (kind == TERM_NAME) {
		free(event->label);
		event->label = pd_strdup(word);
	} else if (kind == TERM_CALL_GRAPH) {
		event->own_call_graph = true;
		problem = call_graph_parse(word, &event->call_graph);
	} else {
		problem = branch_filter_parse(word, &branches);
		event->attr.branch_sample_type = branches;
	}

	bool ok = !problem || scan_fail(t->s, t->where, "%s", problem);

	free(problem);
	return ok;
}

static bool set_common(struct terms *t, enum term_kind kind, const char *value)
{
	const struct common_term *term = &common_terms[kind];
	uint64_t number = 1;

	if (value ? !*value : kind != TERM_NO_INHERIT)
		return scan_fail(t->s, t->where, "%s needs a value", term->name);
	if (kind >= TERM_NAME)
		return set_word(t, kind, value ? value : "");
	if (value && (!scan_number(value, &number) || number < term->min || number > term->max))
		return scan_fail(t->s, t->where, "%s takes a number from %" PRIu64 " to %" PRIu64,
				 term->name, term->min, term->max);
	set_number(t->event, kind, number);
	return true;
}

static void offer_all(struct pd_suggestions *near, struct names names)
{
	for (size_t i = 0; i < names.count; i++)
		pd_suggestions_offer(near, names.items[i]);
	names_free(&names);
}

static void add_name(void *names, const char *name, const char *description)
{
	(void)description;
	*PD_PUSH(*(struct names *)names) = pd_strdup(name);
}

struct names terms_processor_names(const struct pmu *core)
{
	struct names names = { 0 };

	processor_list(core, add_name, &names);
	return names;
}

static const struct pmu *core_type_of(const struct terms *t)
{
	return t->event->one_core_type ? t->pmu : NULL;
}

static bool fail_unknown(struct terms *t, const char *key)
{
	struct pd_suggestions near = { .typed = key };

	if (t->pmu && pmu_is_processor(t->pmu))
		offer_all(&near, terms_processor_names(core_type_of(t)));

	if (t->pmu) {
		offer_all(&near, pmu_fields(t->pmu));
		offer_all(&near, pmu_aliases(t->pmu));
	}
	for (size_t i = 0; i < PD_COUNT(common_terms); i++)
		pd_suggestions_offer(&near, common_terms[i].name);

	char *hint = pd_suggestions_finish(&near);

	scan_fail(t->s, t->where, "unknown term \"%s\"%s", key, *hint ? hint : "; see --list");
	free(hint);
	return false;
}

/* False with no problem noted if there is no such term.  value may be NULL. */
static bool set_term(struct terms *t, const char *key, const char *value)
{
	uint64_t number = 1, max = 0;
	bool numeric = !value || scan_number(value, &number);

	for (size_t i = 0; i < t->missing.count; i++)
		if (strcmp(t->missing.items[i], key) == 0)
			t->missing.items[i][0] = '\0';
	for (size_t i = 0; i < PD_COUNT(common_terms); i++)
		if (strcmp(key, common_terms[i].name) == 0)
			return set_common(t, (enum term_kind)i, value);

	enum field_result result =
	    t->pmu ? pmu_set_field(t->pmu, key, number, &t->event->attr, &max) : FIELD_UNKNOWN;

	if (result == FIELD_UNUSABLE)
		return scan_fail(t->s, t->where, "%s lies beyond config2, where we cannot set it",
				 key);
	if (result == FIELD_TOO_BIG || (result == FIELD_SET && !numeric))
		return scan_fail(t->s, t->where, "%s takes a number from 0 to %#" PRIx64, key, max);
	return result == FIELD_SET;
}

static bool set_alias(struct terms *t, const char *alias)
{
	char *definition = pmu_alias(t->pmu, alias, ""), *rest = definition;
	bool ok = true;

	if (!definition)
		return false;
	for (char *value; ok && (value = strsep(&rest, ","));) {
		const char *key = strsep(&value, "=");

		key += strspn(key, " ");
		if (value && strcmp(value, "?") == 0)
			*PD_PUSH(t->missing) = pd_strdup(key);
		else
			ok = set_term(t, key, value) || fail_unknown(t, key);
	}

	char *scale = pmu_alias(t->pmu, alias, ".scale");

	free(t->event->unit);
	t->event->unit = pmu_alias(t->pmu, alias, ".unit");
	t->event->scale = scale ? strtod(scale, NULL) : 0;
	free(scale);
	free(definition);
	return ok;
}

/* As in cpu/r1a8/ and cpu_core/cycles/.  The upper half of config then picks the core type. */
static bool set_generic(struct terms *t, const char *name)
{
	struct perf_event_attr *attr = &t->event->attr;
	struct event_code found;

	if (generic_find_raw(name, &found)) {
		attr->config = found.config;
		return true;
	}
	if (!pmu_is_processor(t->pmu) || !generic_find(name, &found) ||
	    found.type == PERF_TYPE_SOFTWARE)
		return false;
	attr->type = found.type;
	attr->config = found.config | (t->event->one_core_type ? (uint64_t)t->pmu->type << 32 : 0);
	return true;
}

/* As in cpu/mem_load_retired.l3_miss/.  Fields that were set before it stay. */
static bool set_processor_event(struct terms *t, const char *name)
{
	struct event_code found;

	if (!pmu_is_processor(t->pmu))
		return false;
	if (!processor_find(name, core_type_of(t), &found))
		return processor_find(name, NULL, &found) &&
		       scan_fail(t->s, t->where, "%s has no event %s", t->pmu->name, name);
	if (t->event->attr.config & 0xff)
		return scan_fail(t->s, t->where, "%s is a second event; give it by itself", name);
	t->event->attr.config |= found.config;
	t->event->attr.config1 = t->event->attr.config1 ? t->event->attr.config1 : found.config1;
	return true;
}

static bool parse_term(struct terms *t)
{
	struct scanner *s = t->s;

	t->where = s->at;

	char *key = scan_until(s, "=,/"), *value = NULL;

	if (scan_take(s, "='")) {
		value = scan_until(s, "'");
		scan_take(s, "'");
	} else if (scan_take(s, "=")) {
		value = scan_until(s, ",/");
	}

	bool ok = set_term(t, key, value);

	if (!ok && !s->problem && !value && t->pmu)
		ok = set_alias(t, key) ||
		     (!s->problem && (set_generic(t, key) || set_processor_event(t, key)));
	ok = ok || fail_unknown(t, key);
	free(key);
	free(value);
	return ok;
}

static bool parse_list(struct terms *t)
{
	if (scan_take(t->s, "/"))
		return true;
	do {
		if (!parse_term(t))
			return false;
	} while (scan_take(t->s, ","));
	return scan_take(t->s, "/") || scan_fail(t->s, t->s->at, "expected / to end the terms");
}

static bool finish(struct terms *t, bool ok)
{
	for (size_t i = 0; ok && i < t->missing.count; i++)
		if (*t->missing.items[i])
			ok = scan_fail(t->s, t->where, "this event needs the term %s=NUMBER",
				       t->missing.items[i]);
	names_free(&t->missing);
	return ok;
}

bool terms_parse(struct scanner *s, const struct pmu *pmu, struct event *event)
{
	struct terms t = { .s = s, .where = s->at, .pmu = pmu, .event = event };

	return finish(&t, parse_list(&t));
}

bool terms_parse_alias(struct scanner *s, const struct pmu *pmu, const char *alias,
		       struct event *event)
{
	struct terms t = { .s = s, .where = s->at - strlen(alias), .pmu = pmu, .event = event };
	bool ok = set_alias(&t, alias) || fail_unknown(&t, alias);

	return finish(&t, ok && (!scan_take(s, "/") || parse_list(&t)));
}
