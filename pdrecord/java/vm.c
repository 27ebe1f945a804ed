#include "pdrecord/java/vm.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/map.h"
#include "pdrecord/java/continuations.h"
#include "pdrecord/remote/symbols.h"

enum { TABLE_ROWS_MAX = 1 << 13, NAME_MAX_SIZE = 96 };

#define ENTRY_NAMES(id, ...) { __VA_ARGS__ },
static const char *const names[JVM_ENTRY_COUNT][2] = { JVM_ENTRIES(ENTRY_NAMES) };

struct search {
	struct view *memory;
	struct jvm *vm;
	struct pd_map
	    exports; /* the address of each variable gHotSpotVM..., by a hash of its name */
	bool has_library, is_32_bit;
	int error;
};

static uint64_t hash_of(const char *name)
{
	return pd_hash_bytes(name, strlen(name));
}

static void take_symbol(void *search, const struct remote_symbol *symbol)
{
	static const char prefix[] = "gHotSpotVM";
	struct search *s = search;

	s->is_32_bit = symbol->is_32_bit;
	if (strncmp(symbol->name, prefix, sizeof(prefix) - 1) != 0)
		return;

	uint64_t *address = pd_alloc(1, sizeof(*address));

	*address = symbol->address;
	free(pd_map_set(&s->exports, hash_of(symbol->name + sizeof(prefix) - 1), address));
}

static void scan_map(void *search, const struct maps *maps, const struct pd_mmap *map)
{
	struct search *s = search;

	if (s->has_library || strncmp(basename(map->filename), "libjvm.so", 9) != 0)
		return;
	s->has_library = true;
	s->vm->own_code = map->start;
	if (!remote_symbols_walk(maps, map, false, NULL, take_symbol, s))
		s->error = errno;
}

/* The value of the variable gHotSpotVM + table + part, or 0. */
static uint64_t exported(const struct search *s, const char *table, const char *part)
{
	char name[NAME_MAX_SIZE];

	snprintf(name, sizeof(name), "%s%s", table, part);

	const uint64_t *address = pd_map_get(&s->exports, hash_of(name));

	return address ? view_word(s->memory, *address) : 0;
}

/*
 * The entry that has this name, or JVM_ENTRY_COUNT.  An older name counts only for want of a newer.
 */
static size_t entry_named(const struct jvm *vm, const char *name)
{
	size_t n = 0;

	while (n < JVM_ENTRY_COUNT && strcmp(name, names[n][0]) != 0 &&
	       (!names[n][1] || vm->width[n] || strcmp(name, names[n][1]) != 0))
		n++;
	return n;
}

static void define(struct jvm *vm, const char *name, uint64_t value, uint8_t width)
{
	size_t n = entry_named(vm, name);

	if (n < JVM_ENTRY_COUNT) {
		vm->at[n] = value;
		vm->width[n] = width;
	}
}

/* Only the types of the fields that we read matter. */
static uint8_t width_of(const char *type)
{
	if (strchr(type, '*') || strstr(type, "address") || strstr(type, "size_t"))
		return 8;
	if (strstr(type, "u2") || strstr(type, "short") || strstr(type, "16_t"))
		return 2;
	return strcmp(type, "bool") == 0 ? 1 : 4;
}

/* The text that the pointer at that address leads to.  False if the pointer is null. */
static bool text_at(struct view *v, uint64_t address, char text[NAME_MAX_SIZE])
{
	uint64_t pointer = view_word(v, address);

	*text = '\0';
	if (pointer)
		view_text(v, pointer, text, NAME_MAX_SIZE);
	return pointer;
}

static void read_fields(struct search *s)
{
	struct view *v = s->memory;
	uint64_t row = exported(s, "Structs", ""),
		 stride = exported(s, "StructEntry", "ArrayStride");
	uint64_t type = exported(s, "StructEntry", "TypeNameOffset"),
		 field = exported(s, "StructEntry", "FieldNameOffset");
	uint64_t kind = exported(s, "StructEntry", "TypeStringOffset"),
		 is_static = exported(s, "StructEntry", "IsStaticOffset");
	uint64_t offset = exported(s, "StructEntry", "OffsetOffset"),
		 address = exported(s, "StructEntry", "AddressOffset");
	char owner[NAME_MAX_SIZE], text[NAME_MAX_SIZE], name[2 * NAME_MAX_SIZE + 2];

	for (size_t n = 0; row && n < TABLE_ROWS_MAX && text_at(v, row + type, owner);
	     n++, row += stride) {
		text_at(v, row + field, text);
		snprintf(name, sizeof(name), "%s::%s", owner, text);
		text_at(v, row + kind, text);
		define(s->vm, name,
		       view_word(v, row + (view_int(v, row + is_static) ? address : offset)),
		       width_of(text));
	}
}

/* The table of types or of constants, whose rows each have a name and a 32-bit number. */
static void read_numbers(struct search *s, const char *table, const char *entry,
			 const char *name_part, const char *number_part)
{
	uint64_t row = exported(s, table, ""), stride = exported(s, entry, "ArrayStride");
	uint64_t name = exported(s, entry, name_part), number = exported(s, entry, number_part);
	char text[NAME_MAX_SIZE];

	for (size_t n = 0; row && n < TABLE_ROWS_MAX && text_at(s->memory, row + name, text);
	     n++, row += stride)
		define(s->vm, text, (uint64_t)view_int(s->memory, row + number), sizeof(int32_t));
}

/* JDK 23 and 24 keep an nmethod's metadata in a third place, which we do not know. */
static bool is_known(const struct jvm *vm)
{
	for (enum jvm_entry entry = 0; entry < JVM_OLD_HEAP; entry++)
		if (!jvm_has(vm, entry))
			return false;
	return java_knows_machine &&
	       (jvm_has(vm, JVM_OLD_HEAP) ||
		(jvm_has(vm, JVM_HEAPS) && jvm_has(vm, JVM_ARRAY_LENGTH) &&
		 jvm_has(vm, JVM_ARRAY_DATA))) &&
	       (jvm_has(vm, JVM_BLOB_CODE) || jvm_has(vm, JVM_BLOB_CODE_OFFSET)) &&
	       (jvm_has(vm, JVM_NMETHOD_SCOPES) || jvm_has(vm, JVM_NMETHOD_SCOPES_OFFSET)) &&
	       (jvm_has(vm, JVM_NMETHOD_IMMUTABLE)
		    ? jvm_has(vm, JVM_BLOB_MUTABLE) && jvm_has(vm, JVM_BLOB_RELOCATIONS)
		    : jvm_has(vm, JVM_NMETHOD_METADATA) && jvm_has(vm, JVM_NMETHOD_DEPENDENCIES)) &&
	       (jvm_has(vm, JVM_THREAD_LIST) ||
		(jvm_has(vm, JVM_THREAD_FIRST) && jvm_has(vm, JVM_THREAD_NEXT)));
}

static void add_heap(struct view *v, struct jvm *vm, uint64_t heap)
{
	uint64_t memory = heap + vm->at[JVM_HEAP_MEMORY],
		 start = jvm_get(v, vm, JVM_SPACE_LOW, memory);

	vm->heaps[vm->nr_heaps++] =
	    (struct code_heap){ start, jvm_get(v, vm, JVM_SPACE_END, memory) - start,
				jvm_get(v, vm, JVM_SPACE_LOW, heap + vm->at[JVM_HEAP_SEGMAP]),
				(unsigned)jvm_get(v, vm, JVM_HEAP_SHIFT, heap) % 32 };
}

/* False if the VM has not made its interpreter yet.  JDK 8 has one heap, and calls itself 25. */
static bool read_code_cache(struct view *v, struct jvm *vm)
{
	uint64_t queue = jvm_get(v, vm, JVM_INTERPRETER, 0);

	if (!queue)
		return false;
	vm->interpreter = jvm_get(v, vm, JVM_QUEUE_START, queue);
	vm->interpreter_queue = queue;
	vm->version = jvm_has(vm, JVM_OLD_HEAP) ? 8 : (unsigned)jvm_get(v, vm, JVM_VERSION, 0);
	if (jvm_has(vm, JVM_OLD_HEAP)) {
		add_heap(v, vm, jvm_get(v, vm, JVM_OLD_HEAP, 0));
		return true;
	}

	uint64_t array = jvm_get(v, vm, JVM_HEAPS, 0),
		 count = jvm_get(v, vm, JVM_ARRAY_LENGTH, array);

	for (uint64_t n = 0; n < count && n < JVM_HEAPS_MAX; n++)
		add_heap(v, vm, view_word(v, jvm_get(v, vm, JVM_ARRAY_DATA, array) + 8 * n));
	return true;
}

/* The tables are filled as the library is loaded, and are whole once the VM has made its stubs. */
static enum runtime_presence describe(struct search *s)
{
	struct view *v = s->memory;
	struct jvm *vm = s->vm;

	if (!s->exports.count || s->is_32_bit)
		return RUNTIME_UNKNOWN;
	read_fields(s);
	if (v->was_denied)
		return RUNTIME_DENIED;
	vm->call_stub_return =
	    jvm_has(vm, JVM_CALL_STUB_RETURN) ? jvm_get(v, vm, JVM_CALL_STUB_RETURN, 0) : 0;
	if (!vm->call_stub_return)
		return RUNTIME_STARTING;
	v->failed = false;
	read_fields(s);
	read_numbers(s, "Types", "TypeEntry", "TypeNameOffset", "SizeOffset");
	read_numbers(s, "IntConstants", "IntConstantEntry", "NameOffset", "ValueOffset");
	if (!v->failed && !is_known(vm))
		return RUNTIME_UNKNOWN;
	vm->serial = pd_clock_now();
	return read_code_cache(v, vm) && java_locate_continuations(v, vm) && !v->failed
		   ? RUNTIME_FOUND
		   : RUNTIME_STARTING;
}

struct runtime_search jvm_locate(struct remote_thread thread)
{
	struct search s = { .vm = pd_alloc(1, sizeof(*s.vm)) };
	struct runtime_search found = { RUNTIME_ABSENT, NULL, NULL };

	if (!remote_code_walk(thread, scan_map, &s) && remote_was_denied())
		found.presence = RUNTIME_DENIED;
	if (s.has_library) {
		s.memory = pd_alloc(1, sizeof(*s.memory));
		view_begin(s.memory, thread);
		found.presence = describe(&s);
	}
	if (found.presence == RUNTIME_UNKNOWN)
		found.problem =
		    s.error ? pd_format("shows no Java frames: cannot open its libjvm.so: %s",
					strerror(s.error))
			    : pd_strdup("runs a Java VM whose frames cannot be read; --java knows "
					"HotSpot 8, 11, 17, 21 and 25 on x86-64");
	if (found.presence == RUNTIME_FOUND)
		found.process = s.vm;
	else
		free(s.vm);
	pd_map_free(&s.exports, free);
	free(s.memory);
	return found;
}
