#include "common/hist/hist.h"

#include <stdlib.h>

#include "common/record/event_name.h"
#include "common/record/field.h"

#define PART(id, name, alias, heading, type, field)                                                \
	{ #name, alias, heading, PD_TYPE_##type, offsetof(struct pd_row, field) },
#define ROW(id, name, alias, heading, type, bit) PART(id, name, alias, heading, type, name)
/* NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): see pd_field_key() */
struct pd_key_info pd_keys[PD_KEYS] = { PD_KEY_TABLE(ROW, PART) };

enum pd_key pd_field_key(const char *field)
{
	if (!pd_is_field_name(field))
		return PD_KEYS;
	for (enum pd_key key = PD_KEY_FIELD1; key <= PD_KEY_FIELD3; key++) {
		if (!*pd_key_field(key)) {
			pd_keys[key].name = pd_format(PD_FIELD_PREFIX "%s", field);
			pd_keys[key].heading = pd_keys[key].name + strlen(PD_FIELD_PREFIX);
		}
		if (strcmp(pd_key_field(key), field) == 0)
			return key;
	}
	return PD_KEYS;
}

void pd_hist_init(struct pd_hist *h)
{
	*h = (struct pd_hist){ 0 };
	pd_hist_string(h, "");
	*PD_PUSH(h->objects) = (struct pd_object){ 0 };
	*PD_PUSH(h->frames) = (struct pd_frame){ 0 };
	*PD_PUSH(h->nodes) = (struct pd_node){ 0 };
}

void pd_hist_drop_rows(struct pd_hist *h)
{
	for (size_t n = 0; n < h->distributions.count; n++)
		free(h->distributions.items[n].buckets.items);
	h->rows.count = h->distributions.count = 0;
	pd_index_free(&h->row_index);
}

void pd_hist_free(struct pd_hist *h)
{
	pd_hist_drop_rows(h);
	free(h->distributions.items);
	free(h->events.items);
	free(h->strings.items);
	free(h->objects.items);
	free(h->frames.items);
	free(h->nodes.items);
	free(h->rows.items);
	free(h->thread_counts.items);
	free(h->text.data);
	pd_index_free(&h->string_index);
	pd_index_free(&h->object_index);
	pd_index_free(&h->frame_index);
	pd_index_free(&h->node_index);
	*h = (struct pd_hist){ 0 };
}

char *pd_frame_label(const struct pd_hist *h, const struct pd_frame *frame)
{
	return pd_format("%s+0x%jx", pd_hist_text(h, h->objects.items[frame->object].name),
			 (uintmax_t)frame->function);
}

uint32_t *pd_hist_find_wakeups(const struct pd_hist *h)
{
	bool *is_wakeup = pd_alloc(h->frames.count, sizeof(*is_wakeup)), any = false;

	for (size_t n = 1; n < h->frames.count; n++) {
		is_wakeup[n] = pd_frame_is_waker(h, &h->frames.items[n]);
		any |= is_wakeup[n];
	}

	uint32_t *wakeups = any ? pd_alloc(h->nodes.count, sizeof(*wakeups)) : NULL;

	for (uint32_t n = 1; any && n < h->nodes.count; n++) {
		struct pd_node node = h->nodes.items[n];

		wakeups[n] = wakeups[node.caller]    ? wakeups[node.caller]
			     : is_wakeup[node.frame] ? n
						     : 0;
	}
	free(is_wakeup);
	return wakeups;
}

bool pd_hist_has_key(const struct pd_hist *h, enum pd_key key)
{
	for (uint32_t n = 0; n < h->nr_keys; n++)
		if (h->keys[n] == key)
			return true;
	return false;
}

uint32_t pd_hist_find_event(const struct pd_hist *h, const char *name, const bool *taken)
{
	uint32_t alike = (uint32_t)h->events.count;

	for (uint32_t n = alike; n--;)
		if (!taken[n] &&
		    pd_event_names_match(pd_hist_text(h, h->events.items[n].name), name))
			alike = n;
	for (uint32_t n = alike; n < h->events.count; n++)
		if (!taken[n] && strcmp(pd_hist_text(h, h->events.items[n].name), name) == 0)
			return n;
	return alike;
}

void pd_hist_add_filters(struct pd_hist *h, const char *filters)
{
	enum { DESCRIPTION_MAX = 1000 };
	const char *old = pd_hist_text(h, h->filters);

	if (!filters || strstr(old, filters) || strlen(old) > DESCRIPTION_MAX)
		return;

	char *text = pd_format("%s%s%s", old, *old ? "; " : "", filters);

	h->filters = pd_hist_string(h, text);
	free(text);
}
