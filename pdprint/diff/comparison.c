/*
 * Events are paired by name, and the baseline is ranked anew under the later histogram's keys.
 * Each line's keys are spelled out as one string, under which both sides add their weights.  A
 * change is significant if it exceeds STANDARD_ERRORS in a test of two proportions, with each
 * sample as one trial.
 */
#include "pdprint/diff/comparison.h"

#include <stdlib.h>

#include "common/record/event_name.h"
#include "pdprint/base/text.h"
#include "pdprint/model/events.h"

enum { RENAMED_PERCENT_MIN = 10, RENAMED_GROWTH_MAX = 10 };

static const char *first_event(const struct pd_hist *h)
{
	for (size_t n = 0; n < h->events.count; n++)
		if (!total_is_empty(h->events.items[n].all))
			return event_name(h, n);
	return "none";
}

static _Noreturn void refuse_events(const struct pd_hist *before, const struct pd_hist *after)
{
	const char *mismatch = pd_event_mismatch(first_event(before), first_event(after));

	pd_fail("--diff: no event has samples in both: the baseline has %s, and the input %s; %s",
		first_event(before), first_event(after),
		mismatch ? mismatch : "record both with the same -e");
}

/* Map each baseline event to the input's of the same name, if both have samples. */
static uint32_t *match_events(const struct pd_hist *before, const struct pd_hist *after)
{
	uint32_t *matches = pd_alloc(before->events.count, sizeof(*matches));
	bool *taken = pd_alloc(before->events.count, sizeof(*taken)), any = false;

	for (size_t n = 0; n < before->events.count; n++) {
		matches[n] = NO_EVENT;
		taken[n] = total_is_empty(before->events.items[n].all);
	}
	for (uint32_t event = 0; event < after->events.count; event++) {
		if (total_is_empty(after->events.items[event].all))
			continue;

		const char *name = event_name(after, event);
		uint32_t n = pd_hist_find_event(before, name, taken);

		if (n < before->events.count) {
			matches[n] = event;
			any = taken[n] = true;
		}
	}
	free(taken);
	if (!any)
		refuse_events(before, after);
	return matches;
}

struct pd_hist comparison_regroup(const struct pd_hist *before, const struct pd_hist *after)
{
	struct pd_hist h = *before;

	for (size_t n = 0; n < after->nr_keys; n++)
		if (!pd_hist_has_key(before, after->keys[n]))
			pd_fail("--diff: the baseline lacks the key %s; give both the same pdhist "
				"--sort",
				pd_keys[after->keys[n]].name);
	if (after->flags & PD_HIST_CHILDREN && !(before->flags & PD_HIST_STACKS))
		pd_fail("--diff: the baseline has no stacks, which --children needs");
	h.nr_keys = after->nr_keys;
	memcpy(h.keys, after->keys, sizeof(h.keys));
	h.flags = (h.flags & ~(uint32_t)PD_HIST_CHILDREN) | (after->flags & PD_HIST_CHILDREN);
	return h;
}

/* The dsos of generated code are named after a process, which no two runs share. */
uint32_t comparison_name(struct ranking *ranking, const struct line *line, struct pd_hist *names,
			 struct pd_buffer *name)
{
	const struct pd_hist *h = ranking->hist;
	const struct pd_object *object = &h->objects.items[h->frames.items[line->frame].object];
	bool has_pid =
	    object->kind == PD_OBJECT_JIT && strpbrk(pd_hist_text(h, object->name), "0123456789");

	name->size = 0;
	for (uint32_t column = 0; column < ranking->nr_keys; column++) {
		put_text(name, column ? "\t" : "");
		if (has_pid && h->keys[column] == PD_KEY_DSO)
			put_text(name, "[JIT]");
		else
			ranking_put_key(ranking, line, column, name);
	}
	return pd_hist_string(names, text_end(name));
}

static struct change *change_of(struct comparison *c, struct pd_index *index, uint32_t event,
				uint32_t name)
{
	struct pd_probe probe = pd_index_probe(index, pd_hash(0, (uint64_t)event << 32 | name));

	for (uint32_t n; pd_index_next(index, &probe, &n);)
		if (c->changes.items[n].event == event && c->changes.items[n].name == name)
			return &c->changes.items[n];
	pd_index_add(index, &probe, c->changes.count);

	struct change *change = PD_PUSH(c->changes);

	*change = (struct change){ .event = event, .name = name };
	return change;
}

struct matcher {
	struct ranking rankings[2];
	uint32_t *events[2];	      /* by side and event: the input's event, or NO_EVENT */
	struct pd_total (*wholes)[2]; /* by the input's event, and side */
	struct pd_index index;
};

static void add_side(struct comparison *c, struct matcher *m, enum side side)
{
	struct ranking *ranking = &m->rankings[side];
	const struct pd_hist *h = ranking->hist;
	struct pd_buffer name = { 0 };

	for (uint32_t event = 0; event < h->events.count; event++) {
		const char *text = event_name(h, event);

		if (m->events[side][event] != NO_EVENT)
			m->wholes[m->events[side][event]][side] =
			    (struct pd_total){ ranking_total(ranking, event)->samples,
					       ranking_whole(ranking, event) };
		else if (!total_is_empty(h->events.items[event].all))
			*PD_PUSH(c->unpaired) =
			    (struct unpaired){ pd_hist_string(&c->names, text),
					       side == BEFORE ? AFTER : BEFORE };
	}
	for (size_t position = 0; position < ranking->count; position++) {
		const struct line *line = ranking_line(ranking, position);
		uint32_t event = m->events[side][line->event];

		if (event == NO_EVENT)
			continue;

		struct change *change = change_of(c, &m->index, event,
						  comparison_name(ranking, line, &c->names, &name));

		change->weights[side] += ranking_weight(ranking, line);
		change->hits[side] += line->self.samples;
		if (!c->latency || !ranking_distribution(ranking, line))
			continue;
		if (!change->distributions)
			change->distributions = pd_alloc(2, sizeof(*change->distributions));
		pd_distribution_add(&change->distributions[side],
				    ranking_distribution(ranking, line));
	}
	free(name.data);
}

/* The usual test of two proportions, with each sample as one trial. */
static void test_significance(struct change *change, const struct pd_total wholes[2])
{
	double before = (double)wholes[BEFORE].samples, after = (double)wholes[AFTER].samples;

	for (int side = BEFORE; side <= AFTER; side++) {
		change->shares[side] = percent_of(change->weights[side], wholes[side].period);
		change->samples[side] = wholes[side].samples;
	}
	if (before < 1 || after < 1)
		return;

	double pooled =
	    (change->shares[BEFORE] * before + change->shares[AFTER] * after) / (before + after);
	double variance = pooled * (100 - pooled) * (1 / before + 1 / after),
	       points = change_points(change);

	change->significant =
	    points * points > STANDARD_ERRORS * STANDARD_ERRORS * variance && points != 0;
}

/* Intern a change's event and keys, without the two keys that a program's name goes into. */
static uint32_t name_without_program(const struct comparison *c, const struct pd_hist *h,
				     const struct change *change, struct pd_hist *names)
{
	const char *keys = pd_hist_text(&c->names, change->name);
	struct pd_buffer text = { 0 };

	put_unsigned(&text, change->event);
	for (uint32_t n = 0; n < h->nr_keys; n++) {
		size_t size = strcspn(keys, "\t");

		put_char(&text, '\t');
		if (h->keys[n] != PD_KEY_COMM && h->keys[n] != PD_KEY_DSO)
			pd_put(&text, keys, size);
		keys += size + (keys[size] != '\0');
	}

	uint32_t name = pd_hist_string(names, text_end(&text));

	free(text.data);
	return name;
}

/* Whether a real part of the input has rows that differ from the baseline's only in those keys. */
static bool is_renamed(const struct comparison *c, const struct pd_hist *h)
{
	const struct change *all = c->changes.items;
	struct pd_hist names;
	double *gone = pd_alloc(c->changes.count + 1, sizeof(*gone)); /* shares, by such a name */
	double share = 0;

	pd_hist_init(&names);
	for (size_t n = 0; pd_hist_has_key(h, PD_KEY_SYMBOL) && n < c->changes.count; n++)
		if (!all[n].weights[AFTER])
			gone[name_without_program(c, h, &all[n], &names)] += all[n].shares[BEFORE];
	for (size_t n = 0; names.strings.count > 1 && n < c->changes.count; n++)
		if (!all[n].weights[BEFORE] && gone[name_without_program(c, h, &all[n], &names)] >=
						   all[n].shares[AFTER] / RENAMED_GROWTH_MAX)
			share += all[n].shares[AFTER];
	pd_hist_free(&names);
	free(gone);
	return share >= RENAMED_PERCENT_MIN;
}

static void judge_changes(struct comparison *c, const struct matcher *m,
			  const struct pd_hist *before, const struct pd_hist *after)
{
	for (size_t n = 0; n < c->changes.count; n++) {
		struct change *change = &c->changes.items[n];
		uint32_t ours = after->events.items[change->event].flags;
		uint32_t theirs = before->events.items[c->baseline_events[change->event]].flags;

		test_significance(change, m->wholes[change->event]);
		change->is_counted = !((ours | theirs) & PD_EVENT_UNCOUNTED);
		change->significant &= change->is_counted;
		if ((ours ^ theirs) & PD_EVENT_INLINED_ROWS &&
		    pd_hist_has_key(after, PD_KEY_SYMBOL))
			c->mismatch = PD_INLINED_ROWS_CURE;
	}
	if (is_renamed(c, after))
		c->mismatch = "the two programs have different names, so their rows do not match; "
			      "count both with: pdhist -s symbol";
}

static int compare(const void *a, const void *b, void *names)
{
	const struct change *x = a, *y = b;
	double dx = change_points(x), dy = change_points(y);

	if (x->event != y->event)
		return PD_COMPARE(x->event, y->event);
	if (dx * dx != dy * dy)
		return PD_COMPARE(dy * dy, dx * dx);
	return dx != dy ? PD_COMPARE(dy, dx)
			: strcmp(pd_hist_text(names, x->name), pd_hist_text(names, y->name));
}

void comparison_init(struct comparison *c, const struct pd_hist *before,
		     const struct pd_hist *after, const struct ranking_options *options,
		     escape_fn *escape)
{
	const struct pd_hist like = comparison_regroup(before, after);
	struct ranking_options all = *options;
	struct matcher m = { .events = { match_events(before, after),
					 pd_alloc(after->events.count, sizeof(uint32_t)) },
			     .wholes = pd_alloc(after->events.count, sizeof(*m.wholes)) };

	*c = (struct comparison){ .baseline_events =
				      pd_alloc(after->events.count, sizeof(uint32_t)) };
	pd_hist_init(&c->names);
	c->latency = before->flags & after->flags & PD_HIST_LATENCY;
	all.percent_limit = 0;
	for (size_t n = 0; n < after->events.count; n++)
		m.events[AFTER][n] = c->baseline_events[n] = NO_EVENT;
	for (uint32_t n = 0; n < before->events.count; n++) {
		uint32_t event = m.events[BEFORE][n];

		if (event == NO_EVENT)
			continue;
		m.events[AFTER][event] = event;
		c->baseline_events[event] = n;
	}
	for (int side = BEFORE; side <= AFTER; side++) {
		ranking_init(&m.rankings[side], side == BEFORE ? &like : after, &all, escape);
		add_side(c, &m, (enum side)side);
		ranking_free(&m.rankings[side]);
		free(m.events[side]);
	}
	judge_changes(c, &m, before, after);
	if (c->changes.count)
		qsort_r(c->changes.items, c->changes.count, sizeof(*c->changes.items), compare,
			&c->names);
	pd_index_free(&m.index);
	free(m.wholes);
}

void comparison_free(struct comparison *c)
{
	pd_hist_free(&c->names);
	free(c->baseline_events);
	for (size_t n = 0; n < c->changes.count; n++) {
		struct pd_distribution *sides = c->changes.items[n].distributions;

		for (int side = BEFORE; sides && side <= AFTER; side++)
			free(sides[side].buckets.items);
		free(sides);
	}
	free(c->changes.items);
	free(c->unpaired.items);
}
