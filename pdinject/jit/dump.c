#include "pdinject/jit/dump.h"

#include <byteswap.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAGIC = 0x4a695444, FILE_HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16 };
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
	struct pd_cursor c = fetch(d, FILE_HEADER_SIZE);
	uint32_t magic = pd_u32(&c);

	d->foreign = magic == bswap_32(MAGIC);

	uint32_t version = take32(d, &c), size = take32(d, &c);

	d->machine = take32(d, &c);
	d->from_v8 = take32(d, &c) == 0xdeadbeef; /* its padding */
	pd_take(&c, 12, 1);			  /* the pid and the time */
	d->counts_cycles = take64(d, &c) & 1;
	if (c.overrun)
		return;
	if (magic != MAGIC && !d->foreign)
		d->problem = "this is not a jitdump file";
	else if (version > 2 || size < FILE_HEADER_SIZE)
		d->problem = "this version of jitdump is unknown";
	else
		d->offset = size;
}

enum dump_state dump_peek(struct dump *d, uint64_t *time)
{
	struct stat st;

	if (!d->offset && !d->problem)
		read_header(d);
	if (d->problem || !d->offset)
		return d->problem ? DUMP_DAMAGED : DUMP_PARTIAL;

	struct pd_cursor c = fetch(d, RECORD_HEADER_SIZE);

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

static void parse_lines(struct dump *d, struct jit_code *code)
{
	/* V8 adds the place that the code has in the files that perf makes. */
	uint64_t base = code->address + (d->from_v8 ? 0x40 : 0);
	struct pd_cursor c = pd_cursor_of(d->debug_info.data, d->debug_info.size);
	const char *file = "";

	d->lines.count = 0;
	if (take64(d, &c) != code->address)
		return;
	for (uint64_t n = take64(d, &c); n && !c.overrun; n--) {
		struct jit_line line = { .offset = take64(d, &c) - base };

		line.line = take32(d, &c);
		pd_u32(&c); /* the column */

		const char *named = pd_cstr(&c);

		line.file = file = strcmp(named, "\xff") == 0 ? file : named;
		if (!c.overrun && line.offset < code->size &&
		    (!d->lines.count || line.offset >= d->lines.items[d->lines.count - 1].offset))
			*PD_PUSH(d->lines) = line;
	}
	code->lines = d->lines.items;
	code->nr_lines = d->lines.count;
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
