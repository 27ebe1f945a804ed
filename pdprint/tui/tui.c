#include "pdprint/tui/tui.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <wchar.h>

#include "pdprint/table/parts.h"
#include "pdprint/tui/code.h"
#include "pdprint/tui/list.h"
#include "pdprint/tui/outline.h"

struct browser {
	struct printer *printer;
	const struct pd_hist *hist;
	struct selection selection;
	struct pd_row thread; /* what selection.thread points to */
	struct outline outline;
	struct list list;
	bool typing;  /* into the search */
	char *notice; /* shown until the next key */
};

static const char *const help[] = {
	"Up, Down, k, j      move; also PgUp, PgDn, Space, Home, End, g and G",
	"Enter, +            open or close a row's call chains",
	"Right, Left         open; close, or zoom out",
	"E, C                open or close everything below",
	"c                   begin call chains with the callers, or with the callees",
	"/                   show only the rows that contain some text",
	"d, t                zoom into the row's dso or thread, or out again",
	"Esc                 zoom out, and end the search",
	"Tab                 the next event",
	"a                   annotate the row's function",
	"n                   the whole name",
	"?, h                this help",
	"q                   quit",
};

static double describe_help(void *context, size_t item, struct pd_buffer *text)
{
	(void)context;
	put_format(text, "  %s", help[item]);
	return 0;
}

static void show_help(void)
{
	struct list list = { .count = PD_COUNT(help), .describe = describe_help };

	put_text(&list.title, "Keys");
	list_read(&list);
	list_free(&list);
}

static size_t part_size(void)
{
	return screen_width() > 8 ? screen_width() - 4 : 4;
}

/* The item'th line of a text that is wrapped. */
static double describe_part(void *whole, size_t item, struct pd_buffer *text)
{
	const struct pd_buffer *all = whole;
	size_t room = part_size();
	size_t bounds[] = { MIN(item * room, all->size), MIN((item + 1) * room, all->size) };

	for (size_t n = 0; n < 2; n++) /* keep each character in one piece */
		while (bounds[n] < all->size && (all->data[bounds[n]] & 0xc0) == 0x80)
			bounds[n]++;
	pd_put(text, all->data + bounds[0], bounds[1] - bounds[0]);
	return 0;
}

static void show_whole_name(struct browser *b)
{
	struct pd_buffer whole = { 0 };
	struct list list = { .describe = describe_part, .context = &whole };

	pd_extend(&whole, 0);
	outline_put_whole(&b->outline, b->list.cursor, &whole);
	list.count = 1 + whole.size / part_size();
	put_text(&list.title, "The whole name");
	list_read(&list);
	list_free(&list);
	free(whole.data);
}

static void lay_out(struct browser *b)
{
	b->printer->terminal.width = screen_width() > 1 ? screen_width() - 1 : 1;
	columns_choose(&b->outline.table);
}

static void select_anew(struct browser *b)
{
	if (b->outline.opened)
		outline_free(&b->outline);
	outline_init(&b->outline, b->printer, b->hist, &b->selection);
	lay_out(b);
	b->list.cursor = b->list.top = 0;
}

static void put_title(struct browser *b, struct pd_buffer *title)
{
	const struct selection *s = &b->selection;
	const struct pd_hist_event *event = &b->hist->events.items[s->event];

	put_format(title, "Samples: %" PRIu64 " of event '", event->kept.samples);
	pd_put_escaped(title, pd_hist_text(b->hist, event->name));
	put_text(title, s->dso ? "', dso: " : "'");
	pd_put_escaped(title, !s->dso ? "" : *s->dso ? s->dso : "[unknown]");
	put_text(title, s->thread ? ", thread: " : "");
	if (s->thread && pd_hist_has_key(b->hist, PD_KEY_PID))
		put_signed(title, s->thread->pid);
	else if (s->thread)
		pd_put_escaped(title, pd_hist_text(b->hist, s->thread->comm));
	if (b->hist->flags & PD_HIST_STACKS)
		put_text(title, s->callers_first ? ", callers first" : ", callees first");
}

static void draw(struct browser *b)
{
	struct list *list = &b->list;

	list->count = b->outline.items.count;
	list->title.size = list->heading.size = list->status.size = 0;
	put_title(b, &list->title);
	table_copy_line(&b->outline.table, NULL, &list->heading);
	if (b->notice) {
		pd_put_escaped(&list->status, b->notice);
	} else if (b->typing || b->selection.search.size) {
		put_text(&list->status, "Search: ");
		pd_put(&list->status, b->selection.search.data, b->selection.search.size);
		put_text(&list->status, b->typing ? "_" : "");
		put_text(&list->status, list->count ? "" : "  (no row matches)");
	} else {
		put_text(
		    &list->status,
		    "? help  q quit  / search  Enter open  d dso  t thread  a annotate  Tab event");
	}
	list_draw(list);
}

static void type(struct browser *b, uint32_t key)
{
	struct pd_buffer *text = &b->selection.search;
	char bytes[MB_LEN_MAX];
	size_t size;

	b->typing = key != PRESS_ENTER && key != PRESS_ESCAPE;
	if (key == PRESS_ESCAPE)
		text->size = 0;
	else if (key == PRESS_BACKSPACE)
		while (text->size && (text->data[--text->size] & 0xc0) == 0x80)
			continue;
	else if (key < PRESS_UP && wcwidth((wchar_t)key) > 0 &&
		 (size = wcrtomb(bytes, (wchar_t)key, NULL)) <= sizeof(bytes))
		pd_put(text, bytes, size);
	else
		return;
	select_anew(b);
}

static void next_event(struct browser *b)
{
	uint32_t old = b->selection.event, count = (uint32_t)b->hist->events.count;

	do
		b->selection.event = (b->selection.event + 1) % count;
	while (b->selection.event != old &&
	       !b->hist->events.items[b->selection.event].kept.samples);
}

static void zoom(struct browser *b, uint32_t key, const struct subject *at)
{
	struct selection *s = &b->selection;
	const struct pd_hist *h = b->hist;

	if (key == 't' && !pd_hist_has_key(h, PD_KEY_PID) && !pd_hist_has_key(h, PD_KEY_COMM)) {
		b->notice = pd_strdup("Zooming into a thread needs the key comm or pid");
		return;
	}
	if (key == 'd') {
		s->dso = s->dso ? NULL : pd_hist_text(h, h->objects.items[at->frame->object].name);
	} else {
		b->thread = *at->row;
		s->thread = s->thread ? NULL : &b->thread;
	}
	select_anew(b);
}

static void act_on_row(struct browser *b, uint32_t key)
{
	struct outline *o = &b->outline;
	const struct line *line = ranking_line(&o->ranking, o->items.items[b->list.cursor].place);
	struct subject at = ranking_subject(&o->ranking, line->row, line->frame);

	if (key == 'd' || key == 't')
		zoom(b, key, &at);
	else if (key == 'n')
		show_whole_name(b);
	else if (key == 'a')
		b->notice =
		    code_browse(b->hist, b->selection.event, at.frame, b->printer->opt->annotate);
	else if (!(o->hist.flags & PD_HIST_STACKS))
		b->notice = pd_strdup("There are no call chains to open; record with -g");
	else if (key == 'E' || key == 'C')
		outline_set_open(o, b->list.cursor, key == 'E', true);
	else if (!outline_set_open(o, b->list.cursor, true, false) && key != PRESS_RIGHT)
		outline_set_open(o, b->list.cursor, false, false);
}

static void zoom_out(struct browser *b)
{
	if (!b->selection.dso && !b->selection.thread && !b->selection.search.size)
		return;
	b->selection.dso = NULL;
	b->selection.thread = NULL;
	b->selection.search.size = 0;
	select_anew(b);
}

static void act(struct browser *b, uint32_t key)
{
	if (key == PRESS_RESIZE) {
		lay_out(b);
	} else if (b->typing) {
		type(b, key);
	} else if (key == '/') {
		b->typing = true;
	} else if (key == '?' || key == 'h') {
		show_help();
		lay_out(b);
	} else if (key == '\t' || key == 'c') {
		b->selection.callers_first ^= key == 'c';
		if (key == '\t')
			next_event(b);
		select_anew(b);
	} else if (key == PRESS_ESCAPE ||
		   (key == PRESS_LEFT &&
		    !outline_set_open(&b->outline, b->list.cursor, false, false))) {
		zoom_out(b);
	} else if (!list_move(&b->list, key) && b->outline.items.count &&
		   (key == PRESS_RIGHT || (key && key < 0x80 && strchr("\n+ECdtan", (int)key)))) {
		act_on_row(b, key);
	}
}

static void tui_histogram(struct printer *p, const struct pd_hist *h)
{
	struct browser b = { .printer = p,
			     .hist = h,
			     .list = { .describe = outline_describe, .context = &b.outline } };

	if (!h->rows.count)
		return;
	b.selection.event = h->rows.items[0].event;
	for (size_t n = 0; n < h->rows.count; n++)
		b.selection.event = h->rows.items[n].event < b.selection.event
					? h->rows.items[n].event
					: b.selection.event;
	b.selection.callers_first = p->opt->inverted || h->flags & PD_HIST_CHILDREN;
	screen_open(colour_is_wanted(p->opt->colour, true));
	p->terminal.colour = false; /* the screen has colours of its own */
	select_anew(&b);
	for (;;) {
		draw(&b);

		uint32_t key = screen_read_key();

		free(b.notice);
		b.notice = NULL;
		if (key == PRESS_HANGUP || (key == 'q' && !b.typing))
			break;
		act(&b, key);
	}
	screen_close();
	outline_free(&b.outline);
	list_free(&b.list);
	free(b.selection.search.data);
}

const struct format tui_format = {
	.name = "tui",
	.for_people = true,
	.single = true,
	.escape = pd_put_escaped,
	.histogram = tui_histogram,
};
