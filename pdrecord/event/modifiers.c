/* The letters after an event or a group, as in cycles:upp. */
#include "pdrecord/event/syntax.h"

#include <stdlib.h>

enum { PRECISE_MAX = 3 };

static void choose_modes(struct event *event)
{
	const char *all = event->modifiers;

	event->modes_given = strpbrk(all, "ukh");
	event->attr.exclude_user = event->modes_given && !strchr(all, 'u');
	event->attr.exclude_kernel = event->modes_given && !strchr(all, 'k');
	event->attr.exclude_hv = event->modes_given && !strchr(all, 'h');
}

/* As in perf, an event's own letters let guests in, unless u or p is among them. */
static void choose_sides(struct event *event, bool of_group)
{
	const char *all = event->modifiers;

	if (strpbrk(all, "GH")) {
		event->attr.exclude_guest = !strchr(all, 'G');
		event->attr.exclude_host = !strchr(all, 'H');
	} else if (strpbrk(all, "up") || !of_group) {
		event->attr.exclude_guest = strpbrk(all, "up") != NULL;
	}
}

/* False if it asks for more precision than there is. */
static bool apply(struct event *event, const char *letters, bool of_group, bool leads)
{
	unsigned precise = event->attr.precise_ip;

	for (const char *letter = letters; *letter; letter++) {
		bool about_group = of_group && strchr("SDe", *letter);

		precise += *letter == 'p';
		if (*letter == 'p' || (!about_group && !strchr(event->modifiers, *letter)))
			strlcat(event->modifiers, (char[]){ *letter, '\0' },
				sizeof(event->modifiers));
	}
	choose_modes(event);
	choose_sides(event, of_group);
	event->attr.precise_ip = precise & PRECISE_MAX;
	event->precise_max |= strchr(letters, 'P') != NULL;
	event->sample_read |= strchr(letters, 'S') != NULL;
	if (strchr(letters, 'I'))
		event->attr.exclude_idle = 1;
	if (leads && strchr(letters, 'D'))
		event->attr.pinned = 1;
	if (leads && strchr(letters, 'e'))
		event->attr.exclusive = 1;
	return precise <= PRECISE_MAX;
}

bool modifiers_parse(struct scanner *s, struct event *events, size_t count, bool of_group)
{
	const char *start = s->at;
	char *letters = scan_until(s, ",} ");
	size_t known = strspn(letters, MODIFIER_LETTERS);
	bool ok = true;

	if (letters[known] || !known)
		ok = scan_fail(s, start + known,
			       "unknown modifier \":%s\"; expected some of u k h G H p P S D I e",
			       letters + known);
	else if (known > MODIFIERS_MAX)
		ok = scan_fail(s, start, "more than %d modifiers", MODIFIERS_MAX);
	for (size_t i = 0; ok && i < count; i++)
		if (!apply(&events[i], letters, of_group, !of_group || i == 0))
			ok = scan_fail(s, start, "the most precise is ppp; P takes what there is");
	free(letters);
	return ok;
}
