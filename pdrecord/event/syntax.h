/* The argument of -e.  pdrecord(1) has the grammar.  Nothing here opens an event. */
#pragma once

#include "pdrecord/event/event.h"
#include "pdrecord/event/processor.h"
#include "pdrecord/syntax/scan.h"
#include "pdrecord/system/machine.h"

/* syntax.c */

/*
 * Append the events that the scanner's text names, with what the text alone says of their attrs.
 * On a CPU with several core types, a hardware event, or a group with one, comes once for each.
 */
bool events_parse(struct scanner *s, const struct pmus *pmus, struct event_list *events);

/* terms.c */

/* The processor's own events on that core type, or on the only one if that is NULL. */
struct names terms_processor_names(const struct pmu *core);

/* Apply the terms from here up to and with the closing slash.  pmu may be NULL. */
bool terms_parse(struct scanner *s, const struct pmu *pmu, struct event *event);

/* The same for an event that is named by a PMU's alias; terms follow if a slash does. */
bool terms_parse_alias(struct scanner *s, const struct pmu *pmu, const char *alias,
		       struct event *event);

/* modifiers.c */

#define MODIFIER_LETTERS "ukhGHpPSDIe"

/* Apply the letters that come next to these events.  A group's come after its members' own. */
bool modifiers_parse(struct scanner *s, struct event *events, size_t count, bool of_group);

/* generic.c */

bool generic_find(const char *name, struct event_code *found);
bool generic_find_raw(const char *name, struct event_code *found); /* such as r1a8 */

/* The usual name of each, and with `all` the other spellings of hardware and software events. */
struct names generic_names(bool all);
