/* Names the functions of stripped code. */
#include <stdlib.h>

#include "common/base/message.h"
#include "pdprint/model/symbols.h"
#include "pdprint/model/total.h"

enum { ID_SHOWN = 8 }; /* digits */
enum { ADVISED_PERCENT = 10 };

static bool is_stripped(const struct pd_frame *frame)
{
	return !frame->symbol && frame->function;
}

/* By string: whether objects of that name are of several builds. */
static bool *find_rebuilt(const struct pd_hist *h)
{
	uint32_t *builds = pd_alloc(h->strings.count, sizeof(*builds));
	bool *rebuilt = pd_alloc(h->strings.count, sizeof(*rebuilt));

	for (const struct pd_object *o = h->objects.items; o < h->objects.items + h->objects.count;
	     o++) {
		rebuilt[o->name] |=
		    builds[o->name] && o->build_id && builds[o->name] != o->build_id;
		builds[o->name] = o->build_id ? o->build_id : builds[o->name];
	}
	free(builds);
	return rebuilt;
}

/* By object: whether other has its build too. */
static bool *find_shared(const struct pd_hist *h, const struct pd_hist *other)
{
	bool *shared = pd_alloc(h->objects.count, sizeof(*shared));
	struct pd_hist ids;

	pd_hist_init(&ids);
	for (size_t n = 0; n < other->objects.count; n++)
		pd_hist_string(&ids, pd_hist_text(other, other->objects.items[n].build_id));
	for (size_t n = 0, known = ids.strings.count; n < h->objects.count; n++) {
		uint32_t id = pd_hist_string(&ids, pd_hist_text(h, h->objects.items[n].build_id));

		shared[n] = id && id < known;
	}
	pd_hist_free(&ids);
	return shared;
}

static void label(struct pd_hist *h, struct pd_frame *frame, const char *id,
		  enum duplicate_style style)
{
	char *name = pd_frame_label(h, frame);
	char *build = *id ? pd_format(" [build %.*s]", ID_SHOWN, id) : pd_strdup("");
	char *whole = pd_format("%s%s", name, style == DUPLICATES_IN_VARIANT ? "" : build);

	frame->symbol = pd_hist_string(h, whole);
	frame->variant = pd_hist_string(h, style == DUPLICATES_IN_VARIANT ? build : "");
	frame->symbol_offset = frame->addr ? (uint32_t)(frame->addr - frame->function) : 0;
	free(whole);
	free(build);
	free(name);
}

void stripped_name_functions(struct pd_hist *h, const struct pd_hist *other,
			     enum duplicate_style style)
{
	bool *rebuilt = find_rebuilt(h), *shared = other ? find_shared(h, other) : NULL;

	for (struct pd_frame *f = h->frames.items; f < h->frames.items + h->frames.count; f++) {
		const struct pd_object *o = &h->objects.items[f->object];

		if (is_stripped(f) && (!shared || shared[f->object]))
			label(h, f, rebuilt[o->name] ? pd_hist_text(h, o->build_id) : "", style);
	}
	free(shared);
	free(rebuilt);
}

/* Callers do not count: nearly every stack passes through a stripped function of the C library. */
void stripped_count(struct stripped_share *share, const struct pd_hist *h, const struct pd_row *row)
{
	if (!frame_counts(h, row->frame))
		return;
	share->whole += row->period;
	share->part += is_stripped(&h->frames.items[row->frame]) ? row->period : 0;
}

void stripped_advise(const struct stripped_share *share)
{
	if (share->part && reaches_percent(share->part, share->whole, ADVISED_PERCENT))
		pd_warn(
		    "%.1f%% of the profile is in stripped functions, which all show as [unknown]; "
		    "--name-unknown tells them apart",
		    percent_of(share->part, share->whole));
}
