#include <stdlib.h>

#include "pdprint/base/text.h"
#include "pdprint/tui/screen.h"

enum { FRAME_LINES = 3 };

static size_t page_size(void)
{
	return screen_height() > FRAME_LINES ? screen_height() - FRAME_LINES : 1;
}

/* The last column stays empty, since writing there scrolls some terminals. */
static void put_fitted(size_t line, enum style style, enum heat heat, struct pd_buffer *text)
{
	if (screen_width() > 2)
		text_cut(text, 0, screen_width() - 1, ">");
	else
		text->size = 0;
	screen_put(line, style, heat, text);
	text->size = 0;
}

void list_draw(struct list *list)
{
	const struct pd_buffer *bars[] = { &list->title, &list->heading, &list->status };
	struct pd_buffer text = { 0 };

	if (list->cursor >= list->count)
		list->cursor = list->count ? list->count - 1 : 0;
	if (list->top > list->cursor)
		list->top = list->cursor;
	if (list->top + page_size() <= list->cursor)
		list->top = list->cursor - page_size() + 1;
	pd_extend(&text, 0);
	for (size_t n = 0, item = list->top; n < page_size(); n++, item++) {
		double percent =
		    item < list->count ? list->describe(list->context, item, &text) : 0;
		bool selected = item == list->cursor && list->count;

		put_fitted(2 + n, selected ? STYLE_SELECTED : STYLE_PLAIN, heat_of(percent), &text);
	}
	for (size_t n = 0; n < PD_COUNT(bars); n++) {
		pd_put(&text, bars[n]->data, bars[n]->size);
		put_fitted(n < 2 ? n : screen_height() - 1, n == 1 ? STYLE_HEADING : STYLE_BAR,
			   HEAT_NONE, &text);
	}
	free(text.data);
}

bool list_move(struct list *list, uint32_t key)
{
	size_t step =
	    key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN || key == ' ' ? page_size() : 1;

	if (key == PRESS_UP || key == 'k' || key == PRESS_PAGE_UP)
		list->cursor -= step < list->cursor ? step : list->cursor;
	else if (key == PRESS_DOWN || key == 'j' || key == PRESS_PAGE_DOWN || key == ' ')
		list->cursor += step;
	else if (key == PRESS_HOME || key == 'g')
		list->cursor = 0;
	else if (key == PRESS_END || key == 'G')
		list->cursor = list->count;
	else
		return false;
	return true;
}

uint32_t list_next_key(struct list *list)
{
	uint32_t key;

	do {
		list_draw(list);
		key = screen_read_key();
	} while (!key || list_move(list, key));
	if (key == 'q' || key == PRESS_ESCAPE || key == PRESS_LEFT || key == PRESS_HANGUP)
		return 0;
	return key;
}

void list_read(struct list *list)
{
	put_text(&list->status, "q or Left goes back");
	while (list_next_key(list))
		continue;
}

static double describe_help(void *lines, size_t item, struct pd_buffer *text)
{
	put_format(text, "  %s", ((const char *const *)lines)[item]);
	return 0;
}

void list_show_help(const char *const *lines, size_t count)
{
	struct list list = { .count = count, .describe = describe_help, .context = (void *)lines };

	put_text(&list.title, "Keys");
	list_read(&list);
	list_free(&list);
}

void list_free(struct list *list)
{
	free(list->title.data);
	free(list->heading.data);
	free(list->status.data);
}
