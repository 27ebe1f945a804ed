#include "pdrecord/java/continuations.h"

#include <sys/param.h>

enum { FLAGS_MAX = 1 << 12, FIELDS_MAX = 256, VM_CLASSES_MAX = 256, CHUNKS_MAX = 1 << 10 };
enum { MARK_FORWARDED = 3 };

static bool has_flag(struct view *v, const struct jvm *vm, const char *name)
{
	uint64_t flag = jvm_get(v, vm, JVM_FLAGS, 0),
		 count = MIN(jvm_get(v, vm, JVM_FLAG_COUNT, 0), FLAGS_MAX);
	char text[64];

	for (; count-- && !v->failed; flag += vm->at[JVM_FLAG_SIZE]) {
		uint64_t own_name = jvm_get(v, vm, JVM_FLAG_NAME, flag);

		if (!own_name)
			break;
		view_text(v, own_name, text, sizeof(text));
		if (!strcmp(text, name))
			return view_byte(v, view_word(v, flag + vm->at[JVM_FLAG_ADDRESS]));
	}
	return false;
}

/* One of the classes that the VM loads first, or 0. */
static uint64_t class_named(struct view *v, const struct jvm *vm, const char *name)
{
	uint64_t count = (vm->at[JVM_LATE_CLASS] - vm->at[JVM_FIRST_CLASS]) / 8;

	for (uint64_t n = 0; n < MIN(count, VM_CLASSES_MAX); n++) {
		uint64_t class = jvm_get(v, vm, JVM_FIRST_CLASS, 8 * n);

		if (class && java_symbol_is(v, vm, jvm_get(v, vm, JVM_CLASS_NAME, class), name))
			return class;
	}
	return 0;
}

/*
 * The offset of a field in a class's objects, or 0.  The stream has two counts, and then for each
 * field its name, signature, offset and two sets of flags.  Three of the latter add a number each.
 */
static uint32_t field_named(struct view *v, const struct jvm *vm, uint64_t class, const char *name)
{
	enum { INITIALISED = 1, GENERIC = 4, CONTENDED = 16 };
	uint64_t at = jvm_get(v, vm, JVM_CLASS_FIELDS, class) + vm->at[JVM_BYTES_DATA];
	uint64_t symbols = jvm_get(v, vm, JVM_CLASS_POOL, class) + vm->at[JVM_POOL_SIZE];
	uint32_t count = java_packed_number(v, vm, &at);

	java_packed_number(v, vm, &at);
	for (uint32_t n = 0; n < MIN(count, FIELDS_MAX); n++) {
		uint32_t field[5];

		for (size_t k = 0; k < PD_COUNT(field); k++)
			field[k] = java_packed_number(v, vm, &at);
		if (java_symbol_is(v, vm, view_word(v, symbols + 8 * (uint64_t)field[0]), name))
			return field[2];
		for (int more = __builtin_popcount(field[4] & (INITIALISED | GENERIC | CONTENDED));
		     more--;)
			java_packed_number(v, vm, &at);
	}
	return 0;
}

/* The address of one of a collector's variables, by its table of them; 0 if the VM lacks that. */
static uint64_t variable_of(struct view *v, const struct jvm *vm, enum jvm_entry table,
			    enum jvm_entry variable)
{
	return jvm_has(vm, variable) ? jvm_get(v, vm, variable, jvm_get(v, vm, table, 0)) : 0;
}

bool java_locate_continuations(struct view *v, struct jvm *vm)
{
	for (enum jvm_entry entry = JVM_CLASS_FIELDS; entry < JVM_Z_VARIABLES; entry++)
		if (!jvm_has(vm, entry))
			return true;
	if (!jvm_get(v, vm, JVM_LATE_CLASS, 0))
		return false;

	uint64_t thread = class_named(v, vm, "java/lang/Thread"),
		 continuation = class_named(v, vm, "jdk/internal/vm/Continuation"),
		 chunk = class_named(v, vm, "jdk/internal/vm/StackChunk");

	if (!thread || !continuation || !chunk)
		return true;
	vm->continuations = (struct continuation_layout){
		.current = field_named(v, vm, thread, "cont"),
		.tail = field_named(v, vm, continuation, "tail"),
		.parent = field_named(v, vm, chunk, "parent"),
		.size = field_named(v, vm, chunk, "size"),
		.sp = field_named(v, vm, chunk, "sp"),
		.bottom = field_named(v, vm, chunk, "bottom"),
		.arguments = field_named(v, vm, chunk, "argsize"),
		.stack = (uint32_t)jvm_get(v, vm, JVM_CLASS_LAYOUT, chunk) & ~7U,
		.is_compressed = has_flag(v, vm, "UseCompressedOops"),
		.z_bad_mask = variable_of(v, vm, JVM_Z_VARIABLES, JVM_Z_BAD_MASK),
		.x_bad_mask = variable_of(v, vm, JVM_X_VARIABLES, JVM_X_BAD_MASK),
	};
	return true;
}

static uint64_t value_of(struct view *v, uint64_t variable)
{
	return variable ? view_word(v, variable) : 0;
}

/* On x86-64, ZGC has the address just above the one of four bits that is the reference's colour. */
static uint64_t without_colour(struct view *v, const struct jvm *vm, uint64_t reference)
{
	enum { FIRST_BIT = 12, BITS = 4 };

	if (!value_of(v, vm->continuations.z_bad_mask))
		return reference;
	return reference >> (FIRST_BIT + 1 + __builtin_ctzll(reference >> FIRST_BIT | 1 << BITS));
}

/*
 * A chunk changes, so an old copy of an object will not do.  ZGC shows by a reference's colour that
 * the object may have moved, and the other collectors by its first word.  Either fails the view.
 */
static uint64_t follow(const struct java_walk *w, uint64_t object, uint32_t field)
{
	const struct continuation_layout *l = &w->vm->continuations;
	struct view *v = w->memory;
	uint64_t word =
	    l->is_compressed ? (uint32_t)view_int(v, object + field) : view_word(v, object + field);
	uint64_t target = word && l->is_compressed
			      ? jvm_get(v, w->vm, JVM_OOP_BASE, 0) +
				    (word << jvm_get(v, w->vm, JVM_OOP_SHIFT, 0) % 32)
			      : without_colour(v, w->vm, word);

	v->failed |= !field;
	if (target)
		v->failed |= word & (value_of(v, l->z_bad_mask) | value_of(v, l->x_bad_mask)) ||
			     (view_word(v, target) & MARK_FORWARDED) == MARK_FORWARDED;
	return target;
}

/* What would point into the stack is kept in a chunk as a number of words from `base`. */
static uint64_t relative(struct view *v, uint64_t base, int slot)
{
	return base + 8 * view_word(v, base + (uint64_t)(8 * (int64_t)slot));
}

/* The frames lie as on a stack.  An interpreted one's locals lie beyond its return address. */
static void add_chunk(struct java_walk *w, uint64_t chunk, uint64_t anchor)
{
	enum { AT_ONCE = 32 << 10 };
	const struct continuation_layout *l = &w->vm->continuations;
	struct interpreter_slots slots = java_interpreter_slots(w->vm);
	struct view *v = w->memory;
	int32_t bottom = l->bottom
			     ? view_int(v, chunk + l->bottom)
			     : view_int(v, chunk + l->size) - view_int(v, chunk + l->arguments);
	uint64_t end = chunk + l->stack + 8 * (uint64_t)(uint32_t)bottom;
	uint64_t sp = chunk + l->stack + 8 * (uint64_t)(uint32_t)view_int(v, chunk + l->sp);
	uint64_t link = sp - 16;

	view_announce(v, link, sp < end ? (size_t)MIN(end - link, AT_ONCE) : 0);
	while (sp + 16 < end && !v->failed) {
		uint64_t pc = view_word(v, link + 8), fp = relative(v, link, 0);
		struct java_frame frame = { .anchor = anchor };

		if (java_is_interpreter(w, pc)) {
			frame.method = view_word(v, fp - 8 * (uint64_t)-slots.method);
			frame.bcp = view_word(v, fp - 8 * (uint64_t)-slots.bcp);
			sp = relative(v, fp, slots.locals) + 8 >= end
				 ? end
				 : relative(v, fp, slots.sender_sp);
			link = fp;
		} else {
			frame.site = java_site_at(&w->code, v, w->vm, pc, true);
			v->failed |= !frame.site || !frame.site->is_call;
			sp += frame.site ? frame.site->frame_size : 0;
			link = sp - 16;
		}
		v->failed |= !java_may_step(w);
		*PD_PUSH(w->frames) = frame;
	}
}

static bool is_return_to_java(struct java_walk *w, uint64_t pc)
{
	const struct java_site *site = java_site_at(&w->code, w->memory, w->vm, pc, true);

	return java_is_interpreter(w, pc) || (site && site->is_call);
}

/* After the arguments comes the frame that entered the continuation, and that points to it. */
static struct frame_registers caller_of_entry(struct java_walk *w, uint64_t sp,
					      uint64_t continuation)
{
	enum { WORDS_MAX = 300 };
	bool is_in_entry = false;

	for (uint64_t slot = sp; slot < sp + 8 * (uint64_t)WORDS_MAX; slot += 8) {
		uint64_t word = java_stack_word(w, slot);

		if (is_in_entry && slot % 16 == 8 && is_return_to_java(w, word))
			return sampled_caller(w->thread, slot - 8, w->stack_base);
		is_in_entry |= word == continuation;
	}
	return (struct frame_registers){ 0 };
}

struct frame_registers java_add_frozen_frames(struct java_walk *w, uint64_t sp, uint64_t anchor)
{
	const struct continuation_layout *l = &w->vm->continuations;
	struct view *v = w->memory;
	size_t before = w->frames.count;
	bool had_failed = v->failed;

	if (!l->current)
		return (struct frame_registers){ 0 };

	/* The Thread may be an old copy, but the stack must then bear out its continuation. */
	uint64_t handle = view_word(v, w->java_thread + w->vm->at[JVM_THREAD_OBJECT]);
	uint64_t continuation =
	    follow(w, without_colour(v, w->vm, view_word(v, handle)), l->current);
	uint64_t chunk = follow(w, continuation, l->tail);

	for (size_t n = 0; chunk && n < CHUNKS_MAX && !v->failed; n++) {
		add_chunk(w, chunk, anchor);
		chunk = follow(w, chunk, l->parent);
	}

	struct frame_registers caller = !chunk && !v->failed && w->frames.count > before
					    ? caller_of_entry(w, sp, continuation)
					    : (struct frame_registers){ 0 };

	w->frames.count = caller.pc ? w->frames.count : before;
	v->failed = had_failed;
	return caller;
}
