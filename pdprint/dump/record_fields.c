/* Dumps the fields of a record from a description of its layout. */
#include <stdlib.h>

#include "pdprint/dump/dump.h"

void dump_name(struct pd_buffer *b, const char *name)
{
	put_char(b, ' ');
	pd_put(b, name, strcspn(name, " "));
	put_char(b, '=');
}

void dump_unsigned(struct pd_buffer *b, const char *name, uint64_t value)
{
	dump_name(b, name);
	put_unsigned(b, value);
}

void dump_signed(struct pd_buffer *b, const char *name, int64_t value)
{
	dump_name(b, name);
	put_signed(b, value);
}

void dump_hex(struct pd_buffer *b, const char *name, uint64_t value)
{
	dump_name(b, name);
	put_text(b, "0x");
	put_hex(b, value);
}

void dump_text(struct pd_buffer *b, const char *name, const char *text)
{
	dump_name(b, name);
	put_char(b, '"');
	pd_put_escaped(b, text);
	put_char(b, '"');
}

void dump_line(struct pd_buffer *b, const char *lead)
{
	put_text(b, "\n   ");
	put_text(b, *lead ? " " : "");
	put_text(b, lead);
}

static void put_byte(struct pd_buffer *b, unsigned char byte)
{
	put_char(b, "0123456789abcdef"[byte >> 4]);
	put_char(b, "0123456789abcdef"[byte & 15]);
}

void dump_bytes(struct pd_buffer *b, const unsigned char *data, size_t size)
{
	enum { ROW = 16 };

	for (size_t row = 0; row < size; row += ROW) {
		size_t count = size - row < ROW ? size - row : ROW;

		dump_line(b, "  ");
		put_byte(b, (unsigned char)(row >> 8));
		put_byte(b, (unsigned char)row);
		put_char(b, ':');
		for (size_t n = row; n < row + count; n++) {
			put_char(b, ' ');
			put_byte(b, data[n]);
		}
		put_repeated(b, ' ', 3 * (ROW - count) + 2);
		for (size_t n = row; n < row + count; n++)
			put_char(b, (char)(data[n] > ' ' && data[n] < 0x7f ? data[n] : '.'));
	}
}

static uint64_t read_number(struct pd_cursor *c, size_t size)
{
	return size == 1 ? pd_u8(c) : size == 2 ? pd_u16(c) : size == 4 ? pd_u32(c) : pd_u64(c);
}

/* perf cuts some records short within their last text. */
static void dump_fixed_text(struct pd_buffer *b, struct pd_cursor *c, const char *name, size_t size)
{
	size = size < pd_left(c) ? size : pd_left(c);

	char *text = pd_format("%.*s", (int)size, (const char *)c->pos);

	c->pos += size;
	dump_text(b, name, text);
	free(text);
}

/* Returns the field's value, if it is a number. */
static uint64_t dump_field(struct pd_buffer *b, struct pd_cursor *c, const char *field)
{
	char *name;
	size_t size = strtoul(field + 1, &name, 10);
	uint64_t value = strchr("udxt", *field) ? read_number(c, size) : 0;

	name++;
	switch (*field) {
	case 'u':
		dump_unsigned(b, name, value);
		break;
	case 'd':
		dump_signed(b, name, size == 4 ? (int32_t)value : (int64_t)value);
		break;
	case 'x':
		dump_hex(b, name, value);
		break;
	case 't':
		dump_name(b, name);
		put_seconds(b, value);
		break;
	case 's':
		dump_text(b, name, pd_cstr(c));
		break;
	case 'c':
		dump_fixed_text(b, c, name, size);
		break;
	case 'b':
		dump_name(b, name);
		for (; size; size--)
			put_byte(b, pd_u8(c));
		break;
	default:
		pd_take(c, size, 1);
	}
	return value;
}

static const char *next_field(const char *field)
{
	field += strcspn(field, " ");
	return field + (*field == ' ');
}

void dump_fields(struct pd_buffer *b, struct pd_cursor *c, const char *layout)
{
	uint64_t count = 0;

	for (; *layout && *layout != '*'; layout = next_field(layout))
		count = dump_field(b, c, layout);
	for (; *layout && count && !c->overrun; count--) {
		dump_line(b, "");
		for (const char *field = next_field(layout); *field; field = next_field(field))
			dump_field(b, c, field);
	}
}
