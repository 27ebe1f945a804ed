#include "pdprint/tui/tui.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <wchar.h>

#include "pdprint/table/table.h"
#include "pdprint/tui/outline.h"
#include "pdprint/tui/screen.h"

struct browser {
	struct printer *printer;
	struct pd_hist hist;
	struct selection selection;
	bool live, frozen, ended;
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
	"m                   merge the rows of all threads, or split them again",
	"Esc                 zoom out, and end the search",
	"Tab                 the next event",
	"a                   annotate the row's function",
	"n                   the whole name",
	"f                   freeze a live view, or let it go on",
	"?, h                this help",
	"q                   quit",
};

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
	outline_init(&b->outline, b->printer, &b->hist, &b->selection);
	lay_out(b);
	b->list.cursor = b->list.top = 0;
}

static void put_title(struct browser *b, struct pd_buffer *title)
{
	const struct selection *s = &b->selection;
	const struct pd_hist_event *event = &b->hist.events.items[s->event];

	if (event->flags & PD_EVENT_UNCOUNTED)
		put_text(title, "Event '");
	else
		put_format(title, "Samples: %" PRIu64 " of event '", event->kept.samples);
	pd_put_escaped(title, pd_hist_text(&b->hist, event->name));
	put_text(title, s->dso ? "', dso: " : "'");
	pd_put_escaped(title, !s->dso ? "" : *s->dso ? s->dso : "[unknown]");
	put_text(title, s->comm ? ", thread: " : "");
	pd_put_escaped(title, s->comm ? s->comm : "");
	if (s->comm && outline_has_threads(&b->hist))
		put_format(title, "%s%d", *s->comm ? " " : "", s->tid);
	if (s->merge_threads && keys_split_threads(&b->hist))
		put_text(title, ", threads merged");
	put_text(title, b->ended ? ", ended" : b->frozen ? ", frozen" : b->live ? ", live" : "");
	if (b->hist.flags & PD_HIST_STACKS)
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
		    "? help  q quit  / search  Enter open  d dso  t thread  m merge  a annotate");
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
	else if (key < PRESS_SPECIAL && wcwidth((wchar_t)key) > 0 &&
		 (size = wcrtomb(bytes, (wchar_t)key, NULL)) <= sizeof(bytes))
		pd_put(text, bytes, size);
	else
		return;
	select_anew(b);
}

static void next_event(struct browser *b)
{
	uint32_t old = b->selection.event, count = (uint32_t)b->hist.events.count;

	do
		b->selection.event = (b->selection.event + 1) % count;
	while (b->selection.event != old &&
	       total_is_empty(b->hist.events.items[b->selection.event].kept));
}

static void zoom(struct browser *b, uint32_t key, const struct row_view *at)
{
	struct selection *s = &b->selection;
	const struct pd_hist *h = &b->hist;

	if (key == 't' && !outline_has_threads(h) && !pd_hist_has_key(h, PD_KEY_COMM)) {
		b->notice = pd_strdup(
		    "Zooming into a thread needs pdhist --detail, or the key comm or pid");
		return;
	}
	if (key == 't' && !s->comm && s->merge_threads && keys_split_threads(h)) {
		b->notice = pd_strdup("This row is of all threads; split them with m first");
		return;
	}

	char **name = key == 'd' ? &s->dso : &s->comm, *old = *name;
	uint32_t string = key == 'd' ? h->objects.items[at->frame->object].name : at->row->comm;

	*name = old ? NULL : pd_strdup(pd_hist_text(h, string));
	s->tid = key == 't' ? at->row->pid : s->tid;
	free(old);
	select_anew(b);
}

static void act_on_row(struct browser *b, uint32_t key)
{
	struct outline *o = &b->outline;
	const struct line *line =
	    ranking_line(&o->ranking, o->items.items[b->list.cursor].position);
	struct row_view at = ranking_row_view(&o->ranking, line->row, line->frame);

	if (key == 'd' || key == 't')
		zoom(b, key, &at);
	else if (key == 'n')
		show_whole_name(b);
	else if (key == 'a')
		b->notice =
		    annotate_browse(&b->hist, b->selection.event, outline_frame(o, b->list.cursor),
				    b->printer->opt->annotate);
	else if (!(o->hist.flags & PD_HIST_STACKS))
		b->notice = pd_strdup("There are no call chains to open; record with -g");
	else if (key == 'E' || key == 'C')
		outline_set_open(o, b->list.cursor, key == 'E', true);
	else if (!outline_set_open(o, b->list.cursor, true, false) && key != PRESS_RIGHT)
		outline_set_open(o, b->list.cursor, false, false);
}

static void zoom_out(struct browser *b)
{
	if (!b->selection.dso && !b->selection.comm && !b->selection.search.size)
		return;
	free(b->selection.dso);
	free(b->selection.comm);
	b->selection.dso = b->selection.comm = NULL;
	b->selection.search.size = 0;
	select_anew(b);
}

static void toggle_threads(struct browser *b)
{
	if (!keys_split_threads(&b->hist)) {
		b->notice = pd_strdup("Splitting the threads needs pdhist's key comm, pid or tgid");
		return;
	}
	b->selection.merge_threads = !b->selection.merge_threads;
	select_anew(b);
}

static void act(struct browser *b, uint32_t key)
{
	if (key == PRESS_RESIZE) {
		lay_out(b);
	} else if (b->typing) {
		type(b, key);
	} else if (key == 'f' && b->live) {
		b->frozen = !b->frozen;
	} else if (key == 'm') {
		toggle_threads(b);
	} else if (key == '/') {
		b->typing = true;
	} else if (key == '?' || key == 'h') {
		list_show_help(help, PD_COUNT(help));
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

static uint32_t first_event(const struct pd_hist *h)
{
	uint32_t event = h->rows.items[0].event;

	for (size_t n = 0; n < h->rows.count; n++)
		event = h->rows.items[n].event < event ? h->rows.items[n].event : event;
	return event;
}

static struct browser *open_browser(struct printer *p, const struct pd_hist *h)
{
	struct browser *b = pd_alloc(1, sizeof(*b));

	*b = (struct browser){ .printer = p,
			       .live = h->flags & PD_HIST_INTERVAL,
			       .selection = { .event = first_event(h),
					      .merge_threads = p->opt->merge_threads,
					      .callers_first =
						  p->opt->inverted || h->flags & PD_HIST_CHILDREN },
			       .list = { .describe = outline_describe, .context = &b->outline } };
	screen_open(colour_is_wanted(p->opt->colour, true));
	p->terminal.colour = false; /* the screen has colours of its own */
	return b;
}

static void close_browser(struct browser *b)
{
	screen_close();
	outline_free(&b->outline);
	list_free(&b->list);
	pd_hist_free(&b->hist);
	free(b->selection.search.data);
	free(b->selection.dso);
	free(b->selection.comm);
	free(b);
}

/* False if the key was one that quits. */
static bool take_key(struct browser *b)
{
	uint32_t key = screen_read_key();

	free(b->notice);
	b->notice = NULL;
	if (key == PRESS_HANGUP || (key == 'q' && !b->typing))
		return false;
	act(b, key);
	draw(b);
	return true;
}

struct browser *tui_show(struct browser *b, struct printer *p, struct pd_hist *h)
{
	if (!h->rows.count || (b && b->frozen))
		return b;
	if (!b)
		b = open_browser(p, h);

	struct list position = b->list;
	struct pd_hist old = b->hist;

	b->hist = *h;
	*h = old;
	b->selection.event = b->selection.event < b->hist.events.count ? b->selection.event : 0;
	select_anew(b);
	b->list.cursor = position.cursor;
	b->list.top = position.top;
	draw(b);
	if (b->live)
		return b;
	tui_finish(b);
	return NULL;
}

void tui_wait(struct browser *b, const struct pd_reader *in)
{
	enum { PATIENCE_MS = 50 };

	for (bool due = !b; !due;) {
		due = pd_reader_ready(in, 0);
		if (screen_has_key(due ? 0 : PATIENCE_MS) && !take_key(b)) {
			close_browser(b);
			exit(EXIT_SUCCESS); /* which ends the stages before it, as `| head` would */
		}
	}
}

void tui_finish(struct browser *b)
{

	if (!b)
		return;
	b->ended = b->live;
	draw(b);
	while (take_key(b))
		continue;
	close_browser(b);
}
