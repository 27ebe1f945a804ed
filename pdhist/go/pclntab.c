/*
 * The layouts are those of runtime/symtab.go.  An index by address leads to a function's
 * description.  That points to pc-value tables for the frame's size, the file, the line and the
 * innermost inlined call.  An inlined call gives an address for its call site, at which the same
 * tables describe its caller.
 */
#include "pdhist/go/pclntab.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdhist/go/moduledata.h"

/* Byte offsets in a function's description.  Go 1.20 added 4 bytes before the flags. */
enum {
	NAME_AT = 4,
	FRAME_SIZES_AT = 16,
	FILES_AT = 20,
	LINES_AT = 24,
	NR_LISTS_AT = 28,
	UNIT_AT = 32,
	FLAGS_AT = 37,
	NR_DATA_AT = 39,
	LISTS_AT = 40,
};

enum { FLAG_TOP_FRAME = 1, FLAG_SP_WRITE = 2 };
enum { LIST_OF_CALLS = 2, DATA_OF_CALLS = 3 };

struct go_pclntab {
	struct go_moduledata module; /* with no functions if there is none */
	struct elf_file *file;
	unsigned char *parts[GO_PARTS]; /* each with a NUL added; NULL until it is needed */
	bool stripped, warned;
};

struct function {
	uint64_t entry;	      /* from the start of the text */
	uint64_t description; /* its offset in GO_FUNCTIONS */
};

static void report_damage(struct go_pclntab *t, enum go_part part, uint64_t at)
{
	if (!t->warned && !t->file->lost)
		pd_warn("%s: byte %" PRIu64 ": its Go tables are damaged, so some names, lines or "
			"callers are missing",
			t->file->path, t->module.parts[part].offset + at);
	t->warned = true;
}

static void read_part(struct go_pclntab *t, enum go_part part)
{
	bool was_suspended = !t->file->elf;
	uint64_t size = t->module.parts[part].size;
	unsigned char *bytes = t->parts[part] = pd_resize(NULL, size + 1, 1);
	bool ok =
	    elf_file_resume(t->file) &&
	    pread(t->file->fd, bytes, size, (off_t)t->module.parts[part].offset) == (ssize_t)size;

	bytes[size] = 0;
	if ((was_suspended && !elf_file_suspend(t->file)) || !ok)
		t->module.parts[part].size = 0;
}

/* A cursor from an offset in a part.  If fewer than `needed` bytes are left, that is damage. */
static struct pd_cursor bytes_at(struct go_pclntab *t, enum go_part part, uint64_t at,
				 size_t needed)
{
	if (!t->parts[part])
		read_part(t, part);

	struct pd_cursor c = pd_cursor_of(t->parts[part], t->module.parts[part].size);

	if (pd_take(&c, at, 1) && pd_left(&c) >= needed)
		return c;
	report_damage(t, part, at);
	return (struct pd_cursor){ c.end, c.end, .overrun = true };
}

static uint64_t number_at(struct go_pclntab *t, enum go_part part, uint64_t at, size_t size)
{
	struct pd_cursor c = bytes_at(t, part, at, size);

	return c.overrun ? 0 : elf_file_load(t->file, c.pos, size);
}

static const char *text_at(struct go_pclntab *t, enum go_part part, uint64_t at)
{
	struct pd_cursor c = bytes_at(t, part, at, 1);

	return c.overrun || !*c.pos ? NULL : (const char *)c.pos;
}

static uint64_t field(struct go_pclntab *t, struct function f, uint64_t at, size_t size)
{
	return number_at(t, GO_FUNCTIONS,
			 f.description + at + (at > UNIT_AT && t->module.since_1_20 ? 4 : 0), size);
}

/* The entry address of function n.  One more entry gives the end of the last function. */
static uint64_t entry_of(struct go_pclntab *t, uint64_t n)
{
	return number_at(t, GO_FUNCTIONS, 8 * n, 4);
}

static struct function function_of(struct go_pclntab *t, uint64_t n)
{
	return (struct function){ entry_of(t, n), number_at(t, GO_FUNCTIONS, 8 * n + 4, 4) };
}

static const char *name_of(struct go_pclntab *t, struct function f)
{
	return text_at(t, GO_NAMES, field(t, f, NAME_AT, 4));
}

static void find_module(struct go_pclntab *t)
{
	/* The ends differ if a linker has put code of its own between the text sections. */
	if (go_find_moduledata(t->file, &t->module) &&
	    entry_of(t, t->module.nr_functions) == t->module.text_size)
		return;
	t->module.nr_functions = 0;
	pd_warn("%s: its Go tables are damaged, or not those of Go 1.18 or later, so they give no "
		"names, lines or callers",
		t->file->path);
}

static struct go_pclntab *table_of(struct binary *b)
{
	if (b->go)
		return b->go;

	struct go_pclntab *t = b->go = pd_alloc(1, sizeof(*t));
	bool was_suspended = !b->code.elf;

	t->file = &b->code;
	if (elf_file_resume(t->file) && go_is_present(t->file))
		find_module(t);
	if (was_suspended && !elf_file_suspend(t->file))
		t->module.nr_functions = 0;
	return t;
}

void go_symbols_add(struct binary *b)
{
	if (!go_is_present(&b->code) || elf_file_section(&b->code, ".symtab", NULL) ||
	    elf_file_section(&b->debug, ".symtab", NULL))
		return;

	struct go_pclntab *t = table_of(b);

	for (uint64_t n = 0; n < t->module.nr_functions; n++) {
		struct function f = function_of(t, n);
		uint64_t end = entry_of(t, n + 1);
		const char *name = name_of(t, f);

		if (end < f.entry || end > t->module.text_size || field(t, f, 0, 4) != f.entry)
			report_damage(t, GO_FUNCTIONS, 8 * n);
		else if (name && end > f.entry)
			symtab_add(&b->symtab, name, t->module.text + f.entry, end - f.entry, 0,
				   SYMBOL_GLOBAL);
	}
	t->stripped = t->module.nr_functions;

	/* Most runs want only names. */
	*PD_PUSH(b->names) = (char *)t->parts[GO_NAMES];
	free(t->parts[GO_FUNCTIONS]);
	t->parts[GO_NAMES] = t->parts[GO_FUNCTIONS] = NULL;
}

bool go_is_stripped(const struct binary *b)
{
	return b->go && b->go->stripped;
}

/* Find the function at an address, and how far into it that is. */
static bool find_function(struct go_pclntab *t, uint64_t address, struct function *f, uint64_t *pc)
{
	uint64_t wanted = address - t->module.text, low = 0;

	if (!t->module.nr_functions || wanted >= t->module.text_size)
		return false;
	for (uint64_t high = t->module.nr_functions; high - low > 1;) {
		uint64_t middle = low + (high - low) / 2;

		*(entry_of(t, middle) <= wanted ? &low : &high) = middle;
	}
	*f = function_of(t, low);
	*pc = wanted - f->entry;
	return f->entry <= wanted;
}

/*
 * The value at pc in a pc-value table, or -1 if it has none.  The table is pairs of varints: a
 * change in the value, with its sign in the lowest bit, and the length of the range.  A change of 0
 * ends it, except in the first pair.
 */
static int32_t value_at(struct go_pclntab *t, uint64_t list, uint64_t pc)
{
	if (!list)
		return -1;

	struct pd_cursor c = bytes_at(t, GO_VALUES, list, 1);
	uint32_t value = UINT32_MAX;

	for (uint64_t end = 0; end <= pc;) {
		uint32_t change = (uint32_t)pd_varint(&c);

		if (!change && end)
			return -1;

		uint64_t length = (uint32_t)pd_varint(&c);

		if (c.overrun || (!length && !change)) {
			report_damage(t, GO_VALUES, list);
			return -1;
		}
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += length * t->module.quantum;
	}
	return (int32_t)value;
}

static struct source_frame position_at(struct go_pclntab *t, struct function f, uint64_t pc)
{
	int32_t file = value_at(t, field(t, f, FILES_AT, 4), pc);
	int32_t line = value_at(t, field(t, f, LINES_AT, 4), pc);

	if (file < 0 || line < 0)
		return (struct source_frame){ 0 };

	uint64_t name = number_at(t, GO_UNITS, 4 * (field(t, f, UNIT_AT, 4) + (uint64_t)file), 4);

	return (struct source_frame){ .file =
					  name == UINT32_MAX ? NULL : text_at(t, GO_FILES, name),
				      .line = (uint32_t)line };
}

/* If the code at *pc was inlined, give its function's name, and move *pc to the call. */
static bool leave_inlined(struct go_pclntab *t, struct function f, uint64_t *pc, const char **name)
{
	const uint64_t call_size = t->module.since_1_20 ? 16 : 20;
	const uint64_t name_at = t->module.since_1_20 ? 4 : 12, site_at = name_at + 4;
	uint64_t nr_lists = field(t, f, NR_LISTS_AT, 4);

	if (nr_lists <= LIST_OF_CALLS || field(t, f, NR_DATA_AT, 1) <= DATA_OF_CALLS)
		return false;

	int32_t number = value_at(t, field(t, f, LISTS_AT + 4 * LIST_OF_CALLS, 4), *pc);
	uint64_t calls = field(t, f, LISTS_AT + 4 * (nr_lists + DATA_OF_CALLS), 4);

	if (number < 0 || calls == UINT32_MAX)
		return false;

	uint64_t call = calls + (uint64_t)number * call_size;

	if (bytes_at(t, GO_DATA, call, call_size).overrun)
		return false;
	*name = text_at(t, GO_NAMES, number_at(t, GO_DATA, call + name_at, 4));
	*pc = number_at(t, GO_DATA, call + site_at, 4);
	return true;
}

size_t go_source(struct binary *b, uint64_t address, struct source_frame frames[INLINE_DEPTH_MAX])
{
	struct go_pclntab *t = table_of(b);
	struct source_frame *frame = frames + INLINE_DEPTH_MAX;
	struct function f;
	uint64_t pc;

	if (!find_function(t, address, &f, &pc))
		return 0;
	do {
		*--frame = position_at(t, f, pc);
	} while (frame > frames && leave_inlined(t, f, &pc, &frame->function));

	size_t count = (size_t)(frames + INLINE_DEPTH_MAX - frame);

	memmove(frames, frame, count * sizeof(*frame));
	return count > 1 || frames->file ? count : 0;
}

bool go_frame_at(struct binary *b, uint64_t address, struct go_frame *frame)
{
	struct go_pclntab *t = table_of(b);
	struct function f;
	uint64_t pc;

	if (!find_function(t, address, &f, &pc))
		return false;

	int32_t size = value_at(t, field(t, f, FRAME_SIZES_AT, 4), pc);
	uint64_t flags = field(t, f, FLAGS_AT, 1);

	*frame = (struct go_frame){ .function = name_of(t, f),
				    .size = (uint32_t)size,
				    .outermost = flags & FLAG_TOP_FRAME,
				    .moves_stack = flags & FLAG_SP_WRITE };
	return size >= 0 && frame->function;
}

void go_pclntab_free(struct go_pclntab *table)
{
	for (size_t n = 0; table && n < GO_PARTS; n++)
		free(table->parts[n]);
	free(table);
}
