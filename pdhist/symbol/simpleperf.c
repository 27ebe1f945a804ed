/*
 * An older feature has plain fields, and a newer one has protocol buffers.  Both are a list of
 * entries, each with a length, a file's path, and those of its symbols that were hit.
 */
#include "pdhist/symbol/simpleperf.h"

#include "common/base/message.h"
#include "common/binary/kernel.h"

enum kind { KIND_KERNEL, KIND_MODULE, KIND_ELF, KIND_DEX, KIND_SYMBOL_MAP };

#define NO_OFFSET UINT64_MAX

struct listed_symbol {
	uint64_t address, size;
	size_t name; /* its offset in the names */
};

struct entry {
	struct pd_cursor path;
	uint64_t kind;
	uint64_t lowest, offset; /* the lowest executable address, and where the file has it */
	struct pd_buffer names;
	PD_ARRAY(struct listed_symbol) symbols;
};

/* Each fills an entry, or if `whole` is false at least its path.  False at damage. */
typedef bool parse_fn(struct pd_cursor c, struct entry *e, bool whole);

static void add_symbol(struct entry *e, uint64_t address, uint64_t size, struct pd_cursor name)
{
	*PD_PUSH(e->symbols) = (struct listed_symbol){ address, size, e->names.size };
	pd_put(&e->names, name.pos, pd_left(&name));
	pd_put_zeros(&e->names, 1);
}

static struct pd_cursor take_bytes(struct pd_cursor *c, uint64_t size)
{
	const void *bytes = pd_take(c, size, 1);

	return pd_cursor_of(bytes, bytes ? size : 0);
}

static struct pd_cursor take_text(struct pd_cursor *c)
{
	const char *text = pd_cstr(c);

	return pd_cursor_of(text, strlen(text));
}

static bool parse_plain(struct pd_cursor c, struct entry *e, bool whole)
{
	e->path = take_text(&c);
	e->kind = pd_u32(&c);
	e->lowest = pd_u64(&c);
	for (uint32_t count = pd_u32(&c); whole && count && !c.overrun; count--) {
		uint64_t address = pd_u64(&c), size = pd_u32(&c);

		add_symbol(e, address, size, take_text(&c));
	}
	e->offset = pd_left(&c) >= 8 ? pd_u64(&c) : NO_OFFSET;
	return !c.overrun;
}

struct field {
	uint64_t number, value;
	struct pd_cursor bytes;
};

/* False at the message's end, and at damage, which is an overrun. */
static bool take_field(struct pd_cursor *c, struct field *f)
{
	enum { VARINT, FIXED_64, COUNTED, FIXED_32 = 5 };

	if (!pd_left(c) || c->overrun)
		return false;

	uint64_t key = pd_varint(c), type = key & 7;

	*f = (struct field){ key >> 3, .bytes = pd_cursor_of(NULL, 0) };
	if (type == VARINT)
		f->value = pd_varint(c);
	else if (type == COUNTED)
		f->bytes = take_bytes(c, pd_varint(c));
	else if (type == FIXED_64 || type == FIXED_32)
		pd_take(c, type == FIXED_64 ? 8 : 4, 1);
	else
		c->overrun = true;
	return !c->overrun;
}

/* Put a small message's fields at their numbers.  One that is absent is 0, or empty. */
static bool parse_fields(struct pd_cursor c, struct field *fields, size_t count)
{
	for (size_t n = 0; n < count; n++)
		fields[n] = (struct field){ .bytes = pd_cursor_of(NULL, 0) };
	for (struct field f; take_field(&c, &f);)
		if (f.number < count)
			fields[f.number] = f;
	return !c.overrun;
}

static bool parse_message(struct pd_cursor c, struct entry *e, bool whole)
{
	enum { PATH = 1, KIND, LOWEST, SYMBOL, ELF = 6, MODULE };
	enum { ADDRESS = 1, SIZE, NAME, OFFSET = 1 };
	struct field f, inner[NAME + 1];

	while ((whole || !pd_left(&e->path)) && take_field(&c, &f)) {
		if (f.number == SYMBOL || f.number == ELF || f.number == MODULE)
			c.overrun = !parse_fields(f.bytes, inner, PD_COUNT(inner));
		if (f.number == PATH)
			e->path = f.bytes;
		else if (f.number == KIND)
			e->kind = f.value;
		else if (f.number == LOWEST)
			e->lowest = f.value;
		else if (f.number == SYMBOL && whole)
			add_symbol(e, inner[ADDRESS].value, inner[SIZE].value, inner[NAME].bytes);
		else if (f.number == ELF || f.number == MODULE)
			e->offset = inner[OFFSET].value;
	}
	return !c.overrun;
}

static const struct list {
	uint8_t feature;
	parse_fn *parse;
} lists[] = {
	{ FEATURE_SIMPLEPERF_FILES_2, parse_message },
	{ FEATURE_SIMPLEPERF_FILES, parse_plain },
};

/* The caller frees e, whatever the result. */
static bool parse(const struct list *list, struct pd_cursor bytes, struct entry *e, bool whole)
{
	*e = (struct entry){ .path = pd_cursor_of(NULL, 0), .offset = NO_OFFSET };
	return list->parse(bytes, e, whole);
}

static void entry_free(struct entry *e)
{
	free(e->names.data);
	free(e->symbols.items);
}

/* The number to add to an offset in the dso to get an address in the entry. */
static uint64_t bias_of(const struct entry *e, const struct dso *dso)
{
	const struct map *map = &dso->first_map;

	if (dso->kind == DSO_MODULE) /* its symbols may have come from kallsyms, or from its file */
		return e->symbols.items[0].address - dso->base < map->size
			   ? 0
			   : e->lowest - dso->base - (e->offset == NO_OFFSET ? 0 : e->offset);
	if (dso->kind != DSO_FILE || dso->by_address || e->kind == KIND_DEX)
		return 0;
	if (e->kind != KIND_ELF)
		return -map->delta;
	return e->lowest - (e->offset == NO_OFFSET ? map->start + map->delta : e->offset);
}

static enum embedded use_entry(struct entry *e, const struct dso *dso, struct binary *b)
{
	for (size_t n = 0; n < e->symbols.count; n++) {
		const struct listed_symbol *s = &e->symbols.items[n];

		/*
		 * Only the symbols that were hit are listed, so one with no size must not extend to
		 * the next.
		 */
		symtab_add(&b->symtab, (char *)e->names.data + s->name, s->address, s->size,
			   s->address + 1, SYMBOL_GLOBAL);
	}
	*PD_PUSH(b->names) = (char *)e->names.data;
	e->names.data = NULL;
	b->bias = bias_of(e, dso);
	return e->kind == KIND_ELF && !dso->by_address ? EMBEDDED_ELF : EMBEDDED_OTHER;
}

enum embedded simpleperf_load(const struct pd_meta *meta, const struct dso *dso, struct binary *b)
{
	const char *path = dso->kind == DSO_KERNEL ? PD_KERNEL_NAME : dso->path;
	size_t length = strlen(path);
	enum embedded embedded = EMBEDDED_NONE;
	struct entry e;

	for (const struct list *list = lists; list < lists + PD_COUNT(lists); list++) {
		for (struct pd_cursor c = pd_feature(meta, list->feature);
		     !embedded && pd_left(&c) && !c.overrun; entry_free(&e)) {
			struct pd_cursor bytes = take_bytes(&c, pd_u32(&c));

			if (parse(list, bytes, &e, false) && pd_left(&e.path) == length &&
			    memcmp(e.path.pos, path, length) == 0 && parse(list, bytes, &e, true) &&
			    e.symbols.count)
				embedded = use_entry(&e, dso, b);
		}
	}
	return embedded;
}

void simpleperf_check(const struct pd_meta *meta, const char *input)
{
	for (const struct list *list = lists; list < lists + PD_COUNT(lists); list++) {
		struct pd_cursor c = pd_feature(meta, list->feature);

		for (const unsigned char *start = c.pos; pd_left(&c);) {
			size_t at = (size_t)(c.pos - start);
			struct entry e;
			bool ok = parse(list, take_bytes(&c, pd_u32(&c)), &e, true) && !c.overrun;

			entry_free(&e);
			if (ok)
				continue;
			pd_warn(
			    "%s: simpleperf's symbols are damaged at byte %zu of feature %d, so "
			    "some names are missing",
			    input, at, list->feature);
			return;
		}
	}
}
