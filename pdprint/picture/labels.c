#include "pdprint/picture/labels.h"

#include <stdlib.h>

#include "pdprint/model/symbols.h"
#include "pdprint/output/prepare.h"
#include "pdprint/picture/markup.h"

enum { SHADES = 4 };

/* A frame or command that waits for its label. */
struct pending_label {
	const char *name, *object;
	enum code_kind kind;
	bool unnamed; /* so name is that of its object */
	uint32_t *label;
	const struct runtime *runtime; /* or NULL */
};

struct pending_labels {
	PD_ARRAY(struct pending_label) list;
	bool by_name; /* objects and inlining are ignored */
};

enum code_kind code_kind_of(const struct pd_hist *h, const struct pd_frame *frame)
{
	const char *name = pd_hist_text(h, frame->symbol);

	if (frame_is_runtime(h, frame))
		return CODE_RUNTIME;
	if (pd_frame_is_waker(h, frame))
		return CODE_WAKER;
	if (!frame->object)
		return !strcmp(name, WAITING_FRAME)	? CODE_WAITING
		       : !strcmp(name, PREEMPTED_FRAME) ? CODE_PREEMPTED
		       : *name && *name != '['		? CODE_USER
							: CODE_UNKNOWN;
	switch (h->objects.items[frame->object].kind) {
	case PD_OBJECT_KERNEL:
		return CODE_KERNEL;
	case PD_OBJECT_JIT:
		return CODE_JIT;
	default:
		return CODE_USER;
	}
}

static uint32_t *collect_frames(struct pending_labels *m, const struct pd_hist *h)
{
	uint32_t *labels = pd_alloc(h->frames.count, sizeof(*labels));

	for (size_t n = 0; n < h->frames.count; n++) {
		const struct pd_frame *frame = &h->frames.items[n];
		const char *object = pd_hist_text(h, h->objects.items[frame->object].name);

		labels[n] = !m->by_name && frame->flags & PD_FRAME_INLINED;
		*PD_PUSH(m->list) = (struct pending_label){
			.name = frame->symbol ? pd_hist_text(h, frame->symbol) : object,
			.object = m->by_name ? "" : object,
			.kind = code_kind_of(h, frame),
			.unnamed = !frame->symbol,
			.label = &labels[n],
			.runtime = runtime_of(h, frame),
		};
	}
	return labels;
}

static uint32_t *collect_commands(struct pending_labels *m, const struct pd_hist *h)
{
	uint32_t *labels = pd_alloc(h->strings.count, sizeof(*labels));
	bool *seen = pd_alloc(h->strings.count, sizeof(*seen));

	for (size_t n = 0; n < h->rows.count; n++) {
		uint32_t comm = h->rows.items[n].comm;

		if (!seen[comm])
			*PD_PUSH(m->list) =
			    (struct pending_label){ pd_hist_text(h, comm), "",	CODE_COMMAND, false,
						    &labels[comm],	   NULL };
		seen[comm] = true;
	}
	free(seen);
	return labels;
}

static struct stack_names collect_all(struct pending_labels *m, const struct pd_hist *h,
				      bool commands)
{
	struct stack_names labels = { .frames = collect_frames(m, h) };

	if (commands)
		labels.comms = collect_commands(m, h);
	return labels;
}

static int compare_pending(const void *left, const void *right)
{
	const struct pending_label *a = left, *b = right;
	int order = a->name == b->name ? 0 : strcmp(a->name, b->name);

	if (!order && a->object != b->object)
		order = strcmp(a->object, b->object);
	if (!order)
		order = PD_COMPARE(a->kind, b->kind);
	return order ? order : PD_COMPARE(a->unnamed, b->unnamed);
}

static struct func function_from(const struct pending_label *m, struct pd_buffer *scratch)
{
	const char *name = *m->name ? printable(scratch, m->name) : "[unknown]";
	struct func f = { .kind = m->kind };

	f.name = m->unnamed && *name != '[' ? pd_format("[%s]", name) : pd_strdup(name);
	f.brief = m->runtime ? m->runtime->brief(f.name) : short_names_copy(f.name);
	f.object = pd_strdup(printable(scratch, m->object));
	for (name = f.name; *name; name++)
		f.shade = (f.shade * 31 + (unsigned char)*name) % 65521;
	f.shade %= SHADES;
	return f;
}

void labels_init(struct labels *l, const struct pd_hist *h, const struct pd_hist *baseline)
{
	struct pending_labels m = { .by_name = baseline };
	struct pd_buffer scratch = { 0 };
	bool commands = pd_hist_has_key(h, PD_KEY_COMM) &&
			(!baseline || pd_hist_has_key(baseline, PD_KEY_COMM));

	*l = (struct labels){ .input = collect_all(&m, h, commands) };
	if (baseline)
		l->baseline = collect_all(&m, baseline, commands);
	if (m.list.count)
		qsort(m.list.items, m.list.count, sizeof(*m.list.items), compare_pending);
	for (size_t i = 0; i < m.list.count; i++) {
		const struct pending_label *pending = &m.list.items[i];

		if (!i || compare_pending(pending - 1, pending))
			*PD_PUSH(l->all) = function_from(pending, &scratch);
		*pending->label += 2 * (uint32_t)(l->all.count - 1);
	}
	free(m.list.items);
	free(scratch.data);
}

void labels_drop_commands(struct labels *l)
{
	free(l->input.comms);
	free(l->baseline.comms);
	l->input.comms = l->baseline.comms = NULL;
}

void labels_free(struct labels *l)
{
	for (size_t i = 0; i < l->all.count; i++) {
		free(l->all.items[i].name);
		free(l->all.items[i].brief);
		free(l->all.items[i].object);
	}
	free(l->all.items);
	free(l->input.frames);
	free(l->baseline.frames);
	labels_drop_commands(l);
}

void labels_put(struct labels *l, struct pd_buffer *out)
{
	uint32_t count = 0;

	put_char(out, '[');
	for (size_t i = 0; i < l->all.count; i++) {
		struct func *function = &l->all.items[i];

		if (!function->listed)
			continue;
		function->number = count++;
		put_comma(out);
		put_char(out, '[');
		put_quoted(out, function->name);
		put_quoted(out, function->object);
		put_format(out, ",\"%c\",%u", function->kind, function->shade);
		if (strcmp(function->brief, function->name) != 0)
			put_quoted(out, function->brief);
		put_char(out, ']');
	}
	put_char(out, ']');
}
