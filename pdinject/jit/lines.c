/* The least DWARF that gives one function's code its source lines. */
#include "pdinject/jit/object.h"

#include <stdlib.h>

enum { VERSION = 3 };

/* The DWARF standard's codes. */
enum { LINE_COPY = 1, LINE_ADVANCE_PC, LINE_ADVANCE_LINE, LINE_SET_FILE, LINE_OPCODES };
enum { LINE_END_SEQUENCE = 1, LINE_SET_ADDRESS };

static void put_byte(struct pd_buffer *b, uint64_t value)
{
	*(unsigned char *)pd_extend(b, 1) = (unsigned char)value;
}

/* Signed LEB128, which for what is not negative also reads right as unsigned. */
static void put_number(struct pd_buffer *b, int64_t value)
{
	for (; value < -64 || value > 63; value >>= 7)
		put_byte(b, (uint64_t)value | 0x80);
	put_byte(b, (uint64_t)value & 0x7f);
}

static void store(const struct jit_code *code, unsigned char *at, uint64_t value, size_t size)
{
	for (size_t n = 0; n < size; n++, value >>= 8)
		at[code->big_endian ? size - 1 - n : n] = (unsigned char)value;
}

static void put_fixed(struct pd_buffer *b, const struct jit_code *code, uint64_t value, size_t size)
{
	store(code, pd_extend(b, size), value, size);
}

/* A length stands before what it measures, and is filled in afterwards. */
static void fill_length(struct pd_buffer *b, const struct jit_code *code, size_t at)
{
	store(code, b->data + at, b->size - at - 4, 4);
}

static void begin_unit(struct pd_buffer *b, const struct jit_code *code)
{
	pd_put32(b, 0);
	put_fixed(b, code, VERSION, 2);
	pd_put32(b, 0);
}

static bool changes_file(const struct jit_code *code, size_t n)
{
	return n == 0 || strcmp(code->lines[n].file, code->lines[n - 1].file) != 0;
}

static void put_line_header(struct pd_buffer *b, const struct jit_code *code)
{
	/*
	 * In order: the least instruction's length, is_stmt, the line base and range,
	 * the opcodes and their operands, and an empty list of folders.
	 */
	static const unsigned char fields[] = { 1, 1, 0, 1, LINE_OPCODES, 0, 1, 1, 1, 0 };

	begin_unit(b, code);
	pd_put(b, fields, sizeof(fields));
	for (size_t n = 0; n < code->nr_lines; n++) {
		const char *file = *code->lines[n].file ? code->lines[n].file : "?";

		if (!changes_file(code, n))
			continue;
		pd_put(b, file, strlen(file) + 1);
		pd_put_zeros(b, 3); /* its folder, time and size */
	}
	put_byte(b, 0);
	fill_length(b, code, 6);
}

static void put_line_program(struct pd_buffer *b, const struct jit_code *code, uint32_t address,
			     uint8_t address_size)
{
	struct jit_line last = { .line = 1 };
	int64_t file = 0;

	pd_put(b, (unsigned char[]){ 0, (unsigned char)(1 + address_size), LINE_SET_ADDRESS }, 3);
	put_fixed(b, code, address, address_size);
	for (size_t n = 0; n < code->nr_lines; last = code->lines[n++]) {
		if (changes_file(code, n)) {
			put_byte(b, LINE_SET_FILE);
			put_number(b, ++file);
		}
		put_byte(b, LINE_ADVANCE_PC);
		put_number(b, (int64_t)(code->lines[n].offset - last.offset));
		put_byte(b, LINE_ADVANCE_LINE);
		put_number(b, (int64_t)code->lines[n].line - last.line);
		put_byte(b, LINE_COPY);
	}
	put_byte(b, LINE_ADVANCE_PC);
	put_number(b, (int64_t)(code->size - last.offset));
	pd_put(b, (unsigned char[]){ 0, 1, LINE_END_SEQUENCE }, 3);
	fill_length(b, code, 0);
}

void line_sections_make(struct line_sections *s, const struct jit_code *code, uint32_t address,
			uint8_t address_size)
{
	/* A compile unit with no children: stmt_list as data4, low_pc and high_pc as addresses. */
	static const unsigned char abbreviations[] = { 1,    0x11, 0,	 0x10, 0x06, 0x11,
						       0x01, 0x12, 0x01, 0,    0,    0 };

	pd_put(&s->abbrev, abbreviations, sizeof(abbreviations));
	begin_unit(&s->info, code);
	put_byte(&s->info, address_size);
	put_byte(&s->info, 1);
	pd_put32(&s->info, 0);
	put_fixed(&s->info, code, address, address_size);
	put_fixed(&s->info, code, address + code->size, address_size);
	fill_length(&s->info, code, 0);
	put_line_header(&s->line, code);
	put_line_program(&s->line, code, address, address_size);
}

void line_sections_free(struct line_sections *s)
{
	free(s->abbrev.data);
	free(s->info.data);
	free(s->line.data);
}
