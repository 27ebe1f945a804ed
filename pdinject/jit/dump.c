#include "pdinject/jit/dump.h"

#include <byteswap.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAGIC = 0x4a695444, RECORD_HEADER_SIZE = 16 };

/* V8 and LLVM add this to each line's address.  V8 shows by its header, LLVM by its addresses. */
enum { LINE_SHIFT = 0x40 };
enum kind { KIND_LOAD, KIND_MOVE, KIND_DEBUG_INFO, KIND_CLOSE, KIND_UNWINDING };

static uint32_t take32(const struct dump *d, struct pd_cursor *c)
{
	uint32_t value = pd_u32(c);

	return d->foreign ? bswap_32(value) : value;
}

static uint64_t take64(const struct dump *d, struct pd_cursor *c)
{
	uint64_t value = pd_u64(c);

	return d->foreign ? bswap_64(value) : value;
}

/* Into d->record; the cursor is short if the file is. */
static struct pd_cursor fetch(struct dump *d, size_t size)
{
	d->record.size = 0;

	ssize_t got = pread(d->fd, pd_extend(&d->record, size), size, (off_t)d->offset);

	d->record.size = got > 0 ? (size_t)got : 0;
	return pd_cursor_of(d->record.data, d->record.size);
}

static void read_header(struct dump *d)
{
	struct pd_cursor c = fetch(d, DUMP_HEADER_SIZE);
	uint32_t magic = pd_u32(&c);

	d->foreign = magic == bswap_32(MAGIC);

	uint32_t version = take32(d, &c), size = take32(d, &c);

	d->machine = take32(d, &c);
	d->line_addresses = take32(d, &c) == 0xdeadbeef ? LINES_SHIFTED /* V8's padding */
							: LINES_UNKNOWN;
	pd_take(&c, 12, 1); /* the pid and the time */
	d->counts_cycles = take64(d, &c) & 1;
	if (c.overrun)
		return;
	memcpy(d->header, d->record.data, sizeof(d->header));
	if (magic != MAGIC && !d->foreign)
		d->problem = "this is not a jitdump file";
	else if (version > 2 || size < DUMP_HEADER_SIZE)
		d->problem = "this version of jitdump is unknown";
	else
		d->offset = size;
}

/* The header has the time of its writing, so another header means another dump. */
static bool restart_if_rewritten(struct dump *d)
{
	unsigned char header[DUMP_HEADER_SIZE];

	if (!d->offset || (pread(d->fd, header, sizeof(header), 0) == sizeof(header) &&
			   memcmp(header, d->header, sizeof(header)) == 0))
		return false;
	d->offset = d->debug_info.size = d->unwinding.size = 0;
	d->rewrites++;
	return true;
}

enum dump_state dump_peek(struct dump *d, uint64_t *time)
{
	struct stat st;

	restart_if_rewritten(d);
	if (!d->offset && !d->problem)
		read_header(d);
	if (d->problem || !d->offset)
		return d->problem ? DUMP_DAMAGED : DUMP_PARTIAL;

	struct pd_cursor c = fetch(d, RECORD_HEADER_SIZE);

	if (restart_if_rewritten(d))
		return DUMP_PARTIAL;
	pd_u32(&c);

	uint32_t size = take32(d, &c);

	*time = take64(d, &c);
	if (c.overrun)
		return d->record.size ? DUMP_PARTIAL : DUMP_AT_END;
	if (size < RECORD_HEADER_SIZE || size > DUMP_RECORD_MAX) {
		d->problem = "a record must have from 16 bytes to 256 MB";
		return DUMP_DAMAGED;
	}
	return fstat(d->fd, &st) == 0 && d->offset + size <= (uint64_t)st.st_size ? DUMP_READY
										  : DUMP_PARTIAL;
}

/*
 * V8 and LLVM add the place that code once had in the files that perf makes; others do not.  LLVM
 * leaves no mark, but then no line starts before that place, and the first starts just there or
 * the last beyond the code's end.  What one function shows holds for the rest of its dump.
 */
static uint64_t line_shift(struct dump *d, uint64_t code_size)
{
	uint64_t lowest = UINT64_MAX, highest = 0;

	for (size_t n = 0; n < d->lines.count; n++) {
		uint64_t offset = d->lines.items[n].offset;

		lowest = offset < lowest ? offset : lowest;
		if (offset > highest && offset <= code_size + LINE_SHIFT)
			highest = offset;
	}
	if (d->line_addresses == LINES_UNKNOWN && lowest < LINE_SHIFT)
		d->line_addresses = LINES_EXACT;
	if (d->line_addresses == LINES_UNKNOWN && (lowest == LINE_SHIFT || highest > code_size))
		d->line_addresses = LINES_SHIFTED;
	return d->line_addresses == LINES_SHIFTED ? LINE_SHIFT : 0;
}

/* Keep the lines that lie in the code, in rising order. */
static void place_lines(struct dump *d, struct jit_code *code)
{
	uint64_t shift = line_shift(d, code->size);
	size_t kept = 0;

	for (size_t n = 0; n < d->lines.count; n++) {
		struct jit_line line = d->lines.items[n];

		line.offset -= shift;
		if (line.offset < code->size &&
		    (!kept || line.offset >= d->lines.items[kept - 1].offset))
			d->lines.items[kept++] = line;
	}
	code->lines = d->lines.items;
	code->nr_lines = kept;
}

static void parse_lines(struct dump *d, struct jit_code *code)
{
	struct pd_cursor c = pd_cursor_of(d->debug_info.data, d->debug_info.size);
	const char *file = "";

	d->lines.count = 0;
	if (take64(d, &c) != code->address)
		return;
	for (uint64_t n = take64(d, &c); n && !c.overrun; n--) {
		struct jit_line line = { .offset = take64(d, &c) - code->address };

		line.line = take32(d, &c);
		pd_u32(&c); /* the column */

		const char *named = pd_cstr(&c);

		line.file = file = strcmp(named, "\xff") == 0 ? file : named;
		if (!c.overrun)
			*PD_PUSH(d->lines) = line;
	}
	place_lines(d, code);
}

static void parse_unwinding(const struct dump *d, struct jit_code *code)
{
	struct pd_cursor c = pd_cursor_of(d->unwinding.data, d->unwinding.size);
	uint64_t size = take64(d, &c), header_size = take64(d, &c);

	pd_u64(&c); /* how much of it is mapped */

	const unsigned char *data = pd_take(&c, size, 1);

	if (c.overrun || header_size >= size)
		return;
	code->eh_frame = pd_cursor_of(data, size - header_size);
	code->eh_frame_hdr = pd_cursor_of(data + size - header_size, header_size);
}

static void parse_code(struct dump *d, struct pd_cursor *c, struct jit_code *code)
{
	pd_take(c, code->moved ? 3 : 2, 8); /* pid and tid, vma, and the old address */
	code->address = take64(d, c);
	code->size = take64(d, c);
	code->index = take64(d, c);
	if (code->moved)
		return;
	code->name = pd_cstr(c);
	c->overrun |= code->size > pd_left(c);
	if (c->overrun)
		return;
	code->bytes = c->end - code->size;
	parse_lines(d, code);
	parse_unwinding(d, code);
	d->debug_info.size = d->unwinding.size = 0;
}

bool dump_read(struct dump *d, struct jit_code *code)
{
	struct pd_cursor c = pd_cursor_of(d->record.data, d->record.size);
	uint32_t kind = take32(d, &c), size = take32(d, &c);
	struct pd_buffer *waiting = kind == KIND_DEBUG_INFO  ? &d->debug_info
				    : kind == KIND_UNWINDING ? &d->unwinding
							     : NULL;

	c = fetch(d, size);
	if (restart_if_rewritten(d))
		return false;
	pd_take(&c, RECORD_HEADER_SIZE, 1);
	*code = (struct jit_code){ .moved = kind == KIND_MOVE,
				   .machine = d->machine,
				   .big_endian = d->foreign != PD_HOST_BIG_ENDIAN };
	if (waiting) {
		waiting->size = 0;
		pd_put(waiting, c.pos, pd_left(&c));
	} else if (kind == KIND_LOAD || kind == KIND_MOVE) {
		parse_code(d, &c, code);
	}
	if (c.overrun)
		d->problem = "the fields of this record do not fit in it";
	else
		d->offset += size;
	return !c.overrun && code->size;
}

void dump_close(struct dump *d)
{
	close(d->fd);
	free(d->record.data);
	free(d->debug_info.data);
	free(d->unwinding.data);
	free(d->lines.items);
}
