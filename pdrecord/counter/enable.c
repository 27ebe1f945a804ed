#include "pdrecord/counter/enable.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/event_name.h"

static bool is_users(const struct event *event)
{
	return event->role == ROLE_USER;
}

static bool has_name(const struct event *event, const char *name)
{
	char *own = event_name(event);
	bool same = strcmp(own, name) == 0 || pd_event_is_named(own, name);

	free(own);
	return same;
}

/* The switch records are the first event's, so the waits go with that. */
bool events_set_disabled(struct event_list *events, const char *name, bool disabled)
{
	struct event *all = events->items, *end = all + events->count;
	bool found = false;

	for (const struct event *e = all; e < end; e++) {
		if (is_users(e) && (!*name || has_name(e, name))) {
			all[e->leader].is_disabled = disabled;
			found = true;
		}
	}
	for (struct event *e = all; e < end; e++)
		if (e->role != ROLE_USER && e->role != ROLE_TRACKER)
			e->is_disabled = all->is_disabled;
	if (!found)
		pd_warn("--control: no event is named %s", name);
	return found;
}

void events_apply_disabled(const struct event_list *events, const struct counters *set)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].role != ROLE_TRACKER)
			counters_switch(set, &events->items[i]);
}

bool events_are_all_disabled(const struct event_list *events)
{
	for (const struct event *e = events->items; e < events->items + events->count; e++)
		if (is_users(e) && !events->items[e->leader].is_disabled)
			return false;
	return true;
}

struct names events_control_names(const struct event_list *events)
{
	struct names names = { 0 };

	for (const struct event *e = events->items; e < events->items + events->count; e++) {
		if (is_users(e)) {
			*PD_PUSH(names) = event_name(e);
			*PD_PUSH(names) = pd_event_bare_name(e->base_name);
		}
	}
	return names;
}

void events_print_states(const struct event_list *events)
{
	for (const struct event *e = events->items; e < events->items + events->count; e++) {
		char *name = event_name(e);

		if (is_users(e))
			pd_warn("%s is %sabled", name,
				events->items[e->leader].is_disabled ? "dis" : "en");
		free(name);
	}
}
