#include "pdprint/model/events.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/event_name.h"
#include "pdprint/model/total.h"

/* An event's name without its core type, as in "cycles:P" for "cpu_core/cycles/P". */
static char *name_without_pmu(const struct pd_hist *h, size_t event)
{
	const char *name = event_name(h, event);
	const char *open = strchr(name, '/'), *close = strrchr(name, '/');
	bool core =
	    !strncmp(name, "cpu_", 4) || !strncmp(name, "armv", 4) || !strncmp(name, "apple_", 6);

	if (open == close || !core)
		return pd_strdup(name);
	return pd_format("%.*s%s%s", (int)(close - open - 1), open + 1, close[1] ? ":" : "",
			 close + 1);
}

void events_join(struct pd_hist *h)
{
	uint32_t *firsts = pd_alloc(h->events.count, sizeof(*firsts));
	bool *joined = pd_alloc(h->events.count, sizeof(*joined));

	for (uint32_t n = 0; n < h->events.count; n++) {
		char *name = name_without_pmu(h, n);
		struct pd_hist_event *event = &h->events.items[n];

		event->name = pd_hist_string(h, name);
		firsts[n] = pd_hist_find_event(h, name, joined);
		joined[n] = firsts[n] != n;
		free(name);
		if (!joined[n])
			continue;

		struct pd_hist_event *first = &h->events.items[firsts[n]];

		total_add(&first->all, event->all);
		total_add(&first->kept, event->kept);
		event->all = event->kept = (struct pd_total){ 0 };
	}
	for (size_t n = 0; n < h->rows.count; n++)
		h->rows.items[n].event = firsts[h->rows.items[n].event];
	free(joined);
	free(firsts);
}

static void leave_out(struct event_choice *choice, const char *name)
{
	for (size_t i = 0; i < choice->left_out.count; i++)
		if (strcmp(choice->left_out.items[i], name) == 0)
			return;
	*PD_PUSH(choice->left_out) = pd_strdup(name);
	pd_warn("this format holds one event, so it shows %s and leaves out %s; "
		"choose with pdhist -e",
		choice->name, name);
}

bool *event_choose(struct event_choice *choice, const struct pd_hist *h)
{
	bool *chosen = pd_alloc(h->events.count + 1, sizeof(*chosen));

	for (size_t n = 0; n < h->rows.count; n++)
		chosen[h->rows.items[n].event] |= frame_counts(h, h->rows.items[n].frame);
	for (size_t event = 0; event < h->events.count; event++) {
		if (!chosen[event])
			continue;

		char *name = name_without_pmu(h, event);

		if (!choice->name)
			choice->name = pd_strdup(name);
		chosen[event] = strcmp(name, choice->name) == 0;
		if (!chosen[event])
			leave_out(choice, name);
		free(name);
	}
	return chosen;
}

bool *event_match(const struct event_choice *choice, const struct pd_hist *h)
{
	bool *chosen = pd_alloc(h->events.count + 1, sizeof(*chosen));

	for (size_t event = 0; choice->name && event < h->events.count; event++) {
		char *name = name_without_pmu(h, event);

		chosen[event] = pd_event_names_match(name, choice->name);
		free(name);
	}
	return chosen;
}

void event_choice_free(struct event_choice *choice)
{
	for (size_t i = 0; i < choice->left_out.count; i++)
		free(choice->left_out.items[i]);
	free(choice->left_out.items);
	free(choice->name);
}

static int compare_counts(const void *left, const void *right)
{
	const struct pd_thread_count *a = left, *b = right;

	if (a->tgid != b->tgid)
		return PD_COMPARE(a->tgid, b->tgid);
	return a->pid != b->pid ? PD_COMPARE(a->pid, b->pid) : PD_COMPARE(a->event, b->event);
}

struct pd_thread_count *thread_counts_sum(const struct pd_hist *h, size_t *count)
{
	size_t given = h->thread_counts.count;
	struct pd_thread_count *sums = pd_alloc(given + 1, sizeof(*sums));

	*count = 0;
	if (!given)
		return sums;
	memcpy(sums, h->thread_counts.items, given * sizeof(*sums));
	qsort(sums, given, sizeof(*sums), compare_counts);
	for (size_t n = 0; n < given; n++) {
		if (*count && compare_counts(&sums[*count - 1], &sums[n]) == 0)
			sums[*count - 1].value += sums[n].value;
		else
			sums[(*count)++] = sums[n];
	}
	return sums;
}
