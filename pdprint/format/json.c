/* One JSON object to a line. */
#include "pdprint/format/formats.h"

enum { REPLACEMENT = 0xfffd };

/* Controls, and what breaks or reorders lines: JSON is read on terminals too. */
static bool is_unsafe(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* For the inside of a string.  What is not UTF-8 becomes U+FFFD. */
static void json_escape(struct pd_buffer *out, const char *text)
{
	while (*text) {
		size_t length = pd_utf8_length(text);
		uint32_t code =
		    length ? utf8_decode((const unsigned char *)text, length) : REPLACEMENT;

		if (code == '"' || code == '\\')
			put_char(out, '\\');
		if (!length || is_unsafe(code))
			put_format(out, "\\u%04x", code);
		else
			pd_put(out, text, length);
		text += length ? length : 1;
	}
}

static void json_quote(struct pd_buffer *b, size_t start)
{
	*(char *)text_open_up(b, start, 1) = '"';
	put_char(b, '"');
}

static void put_string(struct pd_buffer *b, const char *lead, struct ranking *ranking,
		       uint32_t string)
{
	put_text(b, lead);
	put_char(b, '"');
	names_put(&ranking->names, ranking->names.rank[string], b);
	put_char(b, '"');
}

static void put_frame(struct pd_buffer *b, struct ranking *ranking, uint32_t number)
{
	const struct pd_frame *frame = &ranking->hist->frames.items[number];

	put_string(b, "{\"symbol\":", ranking, frame->symbol);
	put_string(b, ",\"dso\":", ranking, ranking->hist->objects.items[frame->object].name);
	if (frame->addr) {
		put_text(b, ",\"addr\":\"0x");
		put_hex(b, frame->addr);
		put_char(b, '"');
	}
	if (frame->addr && frame->symbol) {
		put_text(b, ",\"offset\":");
		put_unsigned(b, frame->symbol_offset);
	}
	if (frame->file) {
		put_string(b, ",\"file\":", ranking, frame->file);
		put_text(b, ",\"line\":");
		put_unsigned(b, frame->line);
	}
	put_text(b, frame->flags & PD_FRAME_INLINED ? ",\"inlined\":true}" : "}");
}

/* Innermost first, as perf's scripts get a call chain. */
static void json_stack(struct pd_buffer *b, struct ranking *ranking, const struct pd_row *row)
{
	const struct pd_node *nodes = ranking->hist->nodes.items;

	put_char(b, '[');
	if (!row->stack)
		put_frame(b, ranking, row->frame);
	for (uint32_t n = row->stack; n; n = nodes[n].caller) {
		put_frame(b, ranking, nodes[n].frame);
		if (nodes[n].caller)
			put_char(b, ',');
	}
	put_char(b, ']');
}

const struct format json_format = {
	.name = "json",
	.suffixes = { ".json", ".jsonl", ".ndjson" },
	.escape = json_escape,
	.histogram = fields_histogram,
	.lists = true,
	.dialect =
	    &(const struct dialect){
		.separator = ',', .objects = true, .quote = json_quote, .stack = json_stack },
};
