#include "pdprint/tui/code.h"

#include <inttypes.h>
#include <stdlib.h>

#include "pdprint/output/text.h"
#include "pdprint/tui/list.h"

struct listing {
	struct annotation annotation;
	uint64_t whole;
};

static double describe(void *context, size_t item, struct pd_buffer *text)
{
	const struct listing *l = context;
	const struct code_line *line = &l->annotation.lines.items[item];
	double percent = percent_of(line->total.period, l->whole);

	if (line->total.period)
		put_format(text, "%7.2f", percent);
	align_left(text, 0, 9);
	if (line->is_instruction)
		put_format(text, "%8" PRIx64 ":   ", line->addr);
	pd_put_escaped(text, line->text);
	return percent;
}

static char *show(const struct pd_hist *h, const struct function *f,
		  const struct annotate_options *options)
{
	struct listing l = { .whole = f->total.period };
	char *problem = annotation_init(&l.annotation, h, f, options);
	const struct code_line *lines = l.annotation.lines.items;
	struct list list = { .count = l.annotation.lines.count,
			     .describe = describe,
			     .context = &l };

	for (size_t n = 0; n < list.count; n++) /* begin at the hottest */
		list.cursor =
		    lines[n].total.period > lines[list.cursor].total.period ? n : list.cursor;
	list.top = list.cursor > screen_height() / 2 ? list.cursor - screen_height() / 2 : 0;
	pd_put_escaped(&list.title, options->symbol);
	put_format(&list.title, ": %" PRIu64 " samples in ", f->total.samples);
	pd_put_escaped(&list.title, pd_hist_text(h, h->objects.items[f->object].name));
	put_text(&list.heading, "Percent   Address    Instruction");
	if (!problem)
		list_read(&list);
	list_free(&list);
	annotation_free(&l.annotation);
	return problem;
}

char *code_browse(const struct pd_hist *h, uint32_t event, const struct pd_frame *frame,
		  struct annotate_options options)
{
	if (!pd_hist_has_key(h, PD_KEY_ADDR) || !pd_hist_has_key(h, PD_KEY_SYMBOL))
		return pd_strdup("Annotating needs addresses: pdhist --sort comm,dso,symbol,addr");
	if (!frame->symbol)
		return pd_strdup("This row has no symbol to annotate");
	options.symbol = pd_hist_text(h, frame->symbol);

	struct functions functions = functions_find(h, options.symbol);
	size_t n = 0;

	while (n < functions.count &&
	       (functions.items[n].event != event || functions.items[n].object != frame->object ||
		functions.items[n].start != frame->addr - frame->symbol_offset))
		n++;

	char *problem = n < functions.count ? show(h, &functions.items[n], &options)
					    : pd_strdup("This function has no samples of its own");

	functions_free(&functions);
	return problem;
}
