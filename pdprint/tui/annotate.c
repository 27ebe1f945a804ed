/* The browser's view of a function's instructions. */
#include <inttypes.h>
#include <stdlib.h>

#include "pdprint/base/text.h"
#include "pdprint/tui/outline.h"
#include "pdprint/tui/screen.h"

struct listing {
	const struct pd_hist *hist;
	const struct function *function;
	struct annotate_options options;
	struct annotation annotation;
	struct list list;
};

static const char *const help[] = {
	"Up, Down, k, j      move; also PgUp, PgDn, Space, Home, End, g and G",
	"H                   go to the hottest instruction",
	"Tab                 go to the next one that has samples",
	"s                   show or hide the source",
	"?, h                this help",
	"q, Esc, Left        go back",
};

static double describe(void *context, size_t item, struct pd_buffer *text)
{
	const struct listing *l = context;
	const struct code_line *line = &l->annotation.lines.items[item];
	double percent = percent_of(line->total.period, l->function->total.period);

	if (line->total.period)
		put_format(text, "%7.2f", percent);
	align_left(text, 0, 9);
	if (line->is_instruction)
		put_format(text, "%8" PRIx64 ":   ", line->addr);
	pd_put_escaped(text, line->text);
	annotation_put_srcline(text, l->hist, line);
	return percent;
}

static void go_to(struct list *list, size_t item)
{
	list->cursor = item;
	list->top = item > screen_height() / 2 ? item - screen_height() / 2 : 0;
}

static void go_to_hottest(struct listing *l)
{
	const struct code_line *lines = l->annotation.lines.items;
	size_t hottest = 0;

	for (size_t n = 0; n < l->list.count; n++)
		hottest = lines[n].total.period > lines[hottest].total.period ? n : hottest;
	go_to(&l->list, hottest);
}

static void go_to_next(struct listing *l)
{
	for (size_t step = 1; step <= l->list.count; step++) {
		size_t n = (l->list.cursor + step) % l->list.count;

		if (l->annotation.lines.items[n].total.period) {
			go_to(&l->list, n);
			return;
		}
	}
}

/* Gives a problem, for the caller to free, or NULL. */
static char *load(struct listing *l)
{
	annotation_free(&l->annotation);

	char *problem = annotation_init(&l->annotation, l->hist, l->function, &l->options);

	l->list.count = l->annotation.lines.count;
	l->list.status.size = 0;
	put_text(&l->list.status,
		 l->options.source && !l->annotation.has_source
		     ? "No source was found; compile with -g, and keep it where it was"
		     : "? help  s source  H hottest  Tab next  q or Left goes back");
	go_to_hottest(l);
	return problem;
}

static char *show(const struct pd_hist *h, const struct function *f,
		  struct annotate_options options)
{
	struct listing l = { .hist = h,
			     .function = f,
			     .options = options,
			     .list = { .describe = describe, .context = &l } };
	char *problem = load(&l);

	pd_put_escaped(&l.list.title, options.symbol);
	put_format(&l.list.title, ": %" PRIu64 " samples in ", f->total.samples);
	pd_put_escaped(&l.list.title, pd_hist_text(h, h->objects.items[f->object].name));
	put_text(&l.list.heading, "Percent   Address    Instruction");
	for (uint32_t key; !problem && (key = list_next_key(&l.list));) {
		if (key == '?' || key == 'h') {
			list_show_help(help, PD_COUNT(help));
		} else if (key == 'H') {
			go_to_hottest(&l);
		} else if (key == '\t') {
			go_to_next(&l);
		} else if (key == 's') {
			l.options.source = !l.options.source;
			problem = load(&l);
		}
	}
	list_free(&l.list);
	annotation_free(&l.annotation);
	return problem;
}

/* A caller's frame has no address, so it is known by its function's start, or else by its name. */
static bool is_function_of(const struct pd_hist *h, const struct function *f,
			   const struct pd_frame *frame)
{
	return f->object == frame->object &&
	       h->frames.items[f->frame].function == frame->function &&
	       (!frame->addr || f->start == frame->addr - frame->symbol_offset);
}

char *annotate_browse(const struct pd_hist *h, uint32_t event, const struct pd_frame *frame,
		      struct annotate_options options)
{
	if (!functions_have_addresses(h))
		return pd_strdup("Annotating needs addresses: run pdhist with --detail");
	if (!frame->symbol)
		return pd_strdup("This row has no symbol to annotate");
	options.symbol = pd_hist_text(h, frame->symbol);

	struct functions functions = functions_find(h, options.symbol);
	size_t n = 0;

	while (n < functions.count && (functions.items[n].event != event ||
				       !is_function_of(h, &functions.items[n], frame)))
		n++;

	char *problem = n < functions.count ? show(h, &functions.items[n], options)
					    : pd_strdup("This function has no samples of its own");

	functions_free(&functions);
	return problem;
}
