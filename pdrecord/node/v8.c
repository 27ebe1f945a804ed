#include "pdrecord/node/v8.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "common/base/clock.h"
#include "pdrecord/remote/symbols.h"

#define ENTRY_NAME(id, name) name,
static const char *const names[V8_ENTRY_COUNT] = { V8_ENTRIES(ENTRY_NAME) };

static const struct v8_version versions[] = {
	{ 11, 3, 72, 384, 416, 232, 240, 16, 24, 48, 56, 32, 3, 8, 0, 23, false }, /* Node 20 */
	{ 12, 4, 80, 272, 424, 240, 248, 8, 16, 48, 52, 24, 3, 8, 0, 0, false },   /* 22 */
	{ 13, 6, 88, 320, 472, 296, 288, 8, 16, 52, 56, 24, 3, 8, 4, 0, false },   /* 24 */
	{ 14, 6, 88, 328, 480, 304, 296, 8, 16, 52, 56, 24, 4, 48, 4, 0, true },   /* 26 */
};

#ifdef __x86_64__
static const bool knows_machine = true;
#else
static const bool knows_machine = false;
#endif

struct search {
	struct remote_thread thread;
	struct v8 *v8;
	uint64_t entries[V8_ENTRY_COUNT], major, minor, sizes, counts; /* addresses */
	bool is_32_bit;
	int error; /* of a libnode that could not be opened */
};

static void take_symbol(void *search, const struct remote_symbol *symbol)
{
	static const char table[] = "v8dbg_", internal[] = "_ZN2v88internal";
	struct search *s = search;

	if (strncmp(symbol->name, table, sizeof(table) - 1) == 0) {
		s->is_32_bit = symbol->is_32_bit;
		for (size_t n = 0; n < V8_ENTRY_COUNT; n++)
			if (!strncmp(symbol->name + sizeof(table) - 1, names[n], strlen(names[n])))
				s->entries[n] = symbol->address;
	}
	if (strcmp(symbol->name, "_ZZN2v88internal29TranslationOpcodeOperandCountENS0_"
				 "17TranslationOpcodeEE6counts") == 0 &&
	    symbol->size <= sizeof(s->v8->operand_counts)) {
		s->counts = symbol->address;
		s->v8->nr_opcodes = (size_t)symbol->size / sizeof(*s->v8->operand_counts);
	}
	if (strncmp(symbol->name, internal, sizeof(internal) - 1) != 0)
		return;

	const char *name = symbol->name + sizeof(internal) - 1;

	if (strcmp(name, "7Version6major_E") == 0)
		s->major = symbol->address;
	if (strcmp(name, "7Version6minor_E") == 0)
		s->minor = symbol->address;
	if (strcmp(name, "11interpreter9Bytecodes14kBytecodeSizesE") == 0 &&
	    symbol->size <= sizeof(s->v8->bytecode_sizes)) {
		s->sizes = symbol->address;
		s->v8->nr_bytecodes = (size_t)symbol->size / V8_SCALES;
	}
}

/* V8 maps a part of its binary a second time, near the code that it generates. */
static bool is_whole_text(const struct maps *maps, const struct pd_mmap *map)
{
	for (size_t n = 0; n < maps->all.count; n++)
		if (maps->all.items[n].ino == map->ino && maps->all.items[n].prot & PROT_EXEC &&
		    maps->all.items[n].len > map->len)
			return false;
	return true;
}

static void scan_map(void *search, const struct maps *maps, const struct pd_mmap *map)
{
	struct search *s = search;
	bool is_library = strncmp(basename(map->filename), "libnode", 7) == 0;

	if (s->entries[V8_TAG_MASK] || (!is_library && !maps_is_program(maps, map)) ||
	    !is_whole_text(maps, map))
		return;
	if (!remote_symbols_walk(maps, map, false, NULL, take_symbol, s) && is_library)
		s->error = errno;
	if (s->entries[V8_TAG_MASK] && !s->sizes)
		remote_symbols_walk(maps, map, true, NULL, take_symbol, s);
	s->v8->text = map->start;
	s->v8->text_size = map->len;
}

static int32_t number_at(const struct search *s, uint64_t address)
{
	int32_t number = 0;

	remote_read(s->thread, address, &number, sizeof(number));
	return number;
}

static enum runtime_presence describe(struct search *s)
{
	enum { TAG_MASK = 3, SMI_SHIFT = 31 }; /* the latter is 0 where pointers are compressed */
	struct v8 *v8 = s->v8;
	bool is_whole = knows_machine && !s->is_32_bit;

	errno = 0;
	if (number_at(s, s->entries[V8_TAG_MASK]) != TAG_MASK) /* the data is not mapped yet */
		return remote_was_denied() ? RUNTIME_DENIED : RUNTIME_STARTING;
	for (size_t n = 0; n < V8_ENTRY_COUNT; n++) {
		v8->at[n] = number_at(s, s->entries[n]);
		is_whole &= s->entries[n] != 0;
	}
	v8->version.major = number_at(s, s->major);
	v8->version.minor = number_at(s, s->minor);
	v8->serial = pd_clock_now();
	remote_read(s->thread, s->counts, v8->operand_counts,
		    v8->nr_opcodes * sizeof(*v8->operand_counts));
	remote_read(s->thread, s->sizes, v8->bytecode_sizes, V8_SCALES * v8->nr_bytecodes);
	for (size_t n = 0; is_whole && v8->at[V8_SMI_SHIFT] == SMI_SHIFT && n < PD_COUNT(versions);
	     n++) {
		if (versions[n].major == v8->version.major &&
		    versions[n].minor == v8->version.minor) {
			v8->version = versions[n];
			return RUNTIME_FOUND;
		}
	}
	return RUNTIME_UNKNOWN;
}

struct runtime_search v8_locate(struct remote_thread thread)
{
	struct search s = { thread, .v8 = pd_alloc(1, sizeof(*s.v8)) };
	struct runtime_search found = { RUNTIME_ABSENT, NULL, NULL };

	if (!remote_code_walk(thread, scan_map, &s) && remote_was_denied())
		found.presence = RUNTIME_DENIED;
	if (s.entries[V8_TAG_MASK])
		found.presence = describe(&s);
	else if (s.error)
		found.presence = RUNTIME_UNKNOWN;
	if (found.presence == RUNTIME_UNKNOWN)
		found.problem =
		    s.error ? pd_format("shows no JavaScript frames: cannot open its libnode: %s",
					strerror(s.error))
			    : pd_format("runs a V8 (%d.%d) whose frames cannot be read; --node "
					"knows Node 20, 22, 24 and 26 on x86-64",
					s.v8->version.major, s.v8->version.minor);
	if (found.presence == RUNTIME_FOUND)
		found.process = s.v8;
	else
		free(s.v8);
	return found;
}
