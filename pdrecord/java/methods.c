#include "pdrecord/java/methods.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/utf8.h"

enum { SYMBOL_MAX = 1024, LINES_MAX = 1 << 16 };

/* The symbols that name a method. */
enum part { CLASS, NAME, SIGNATURE, SOURCE, PARTS };

/* From JDK 20 on, each byte is 1 more than its value, so that a zero can end a stream. */
uint32_t java_packed_number(struct view *v, const struct jvm *vm, uint64_t *address)
{
	enum { LAST_BELOW = 192, BITS = 6, BYTES_MAX = 5 };
	uint32_t sum = 0;

	for (unsigned n = 0; n < BYTES_MAX; n++) {
		uint32_t byte = view_byte(v, (*address)++);

		sum += (byte - (vm->version >= 20)) << BITS * n;
		if (byte < LAST_BELOW)
			break;
	}
	return sum;
}

static uint32_t signed_number(struct view *v, const struct jvm *vm, uint64_t *address)
{
	uint32_t packed = java_packed_number(v, vm, address);

	return packed >> 1 ^ -(packed & 1);
}

uint64_t java_bytecode(struct view *v, const struct jvm *vm, uint64_t method, uint64_t *size)
{
	uint64_t constant = jvm_get(v, vm, JVM_METHOD_CONST, method);

	*size = jvm_get(v, vm, JVM_CONST_CODE_SIZE, constant);
	return constant + vm->at[JVM_CONST_SIZE];
}

/*
 * The table follows the bytecode.  A byte holds the steps of bci and line, in five bits and three;
 * 255 is followed by two packed numbers instead, and 0 ends the table.
 */
static uint32_t line_of(struct view *v, const struct jvm *vm, struct java_scope scope)
{
	uint64_t size, at = java_bytecode(v, vm, scope.method, &size);
	uint32_t wanted = (uint32_t)MAX(scope.bci, 0), bci = 0, line = 0, best_bci = 0, best = 0;

	if (!(jvm_get(v, vm, JVM_CONST_FLAGS, at - vm->at[JVM_CONST_SIZE]) &
	      vm->at[JVM_CONST_HAS_LINES]))
		return 0;
	at += size;
	for (uint32_t n = 0, byte; n < LINES_MAX && (byte = view_byte(v, at++)); n++) {
		bci += byte == UINT8_MAX ? signed_number(v, vm, &at) : byte >> 3;
		line += byte == UINT8_MAX ? signed_number(v, vm, &at) : byte & 7;
		if (bci == wanted)
			return line;
		if (bci < wanted && bci >= best_bci) {
			best_bci = bci;
			best = line;
		}
	}
	return best;
}

/*
 * Where the pointer to a part's symbol is; 0 if there is no source file.  A method handle's linker
 * has a pool of its own, too short for its class's index of that file.
 */
static uint64_t slot_of(struct view *v, const struct jvm *vm, uint64_t method, enum part part)
{
	uint64_t constant = jvm_get(v, vm, JVM_METHOD_CONST, method);
	uint64_t pool = jvm_get(v, vm, JVM_CONST_POOL, constant),
		 class = jvm_get(v, vm, JVM_POOL_CLASS, pool);

	if (part == CLASS)
		return class + vm->at[JVM_CLASS_NAME];

	uint64_t index = part == NAME	     ? jvm_get(v, vm, JVM_CONST_NAME, constant)
			 : part == SIGNATURE ? jvm_get(v, vm, JVM_CONST_SIGNATURE, constant)
			 : jvm_has(vm, JVM_POOL_SOURCE) ? jvm_get(v, vm, JVM_POOL_SOURCE, pool)
							: jvm_get(v, vm, JVM_CLASS_SOURCE, class);

	return index && index < jvm_get(v, vm, JVM_POOL_LENGTH, pool)
		   ? pool + vm->at[JVM_POOL_SIZE] + 8 * index
		   : 0;
}

/* Each loop reads only what the one before it has announced. */
void java_announce_methods(struct view *v, const struct jvm *vm, const struct java_scope *scopes,
			   size_t count)
{
	enum { USUAL_SIZE = 128 };

	if (!count)
		return;

	const struct java_scope *end = scopes + count, *s;

	for (s = scopes; s < end; s++)
		view_announce(v, s->method, USUAL_SIZE);
	for (s = scopes; s < end; s++)
		view_announce(v, jvm_get(v, vm, JVM_METHOD_CONST, s->method), USUAL_SIZE);
	for (s = scopes; s < end; s++)
		view_announce(
		    v, jvm_get(v, vm, JVM_CONST_POOL, jvm_get(v, vm, JVM_METHOD_CONST, s->method)),
		    USUAL_SIZE);
	for (s = scopes; s < end; s++)
		for (enum part part = CLASS; part < SOURCE; part++)
			view_announce(v, slot_of(v, vm, s->method, part), 8);
	for (s = scopes; s < end; s++) {
		for (enum part part = CLASS; part < SOURCE; part++)
			view_announce(v, view_word(v, slot_of(v, vm, s->method, part)), USUAL_SIZE);
		view_announce(v, slot_of(v, vm, s->method, SOURCE), 8);
	}
}

/* Modified UTF-8 has each unit of UTF-16 by itself, in one to three bytes. */
static size_t read_units(struct view *v, uint64_t address, size_t size, uint16_t *units)
{
	unsigned char bytes[SYMBOL_MAX];
	size_t count = 0;

	view_copy(v, address, bytes, size);
	for (size_t n = 0; n < size; n++) {
		if (bytes[n] >> 6 == 2 && count)
			units[count - 1] = (uint16_t)(units[count - 1] << 6 | (bytes[n] & 63));
		else
			units[count++] = bytes[n] < 0x80 ? bytes[n] : bytes[n] & 31;
	}
	return count;
}

/* Replace what b holds by a part's text, and lend that.  The low bit of a slot may be a tag. */
static char *read_part(struct view *v, const struct jvm *vm, uint64_t method, enum part part,
		       struct pd_buffer *b)
{
	uint64_t slot = slot_of(v, vm, method, part),
		 symbol = slot ? view_word(v, slot) & ~UINT64_C(1) : 0;
	size_t size =
	    symbol ? (size_t)MIN(jvm_get(v, vm, JVM_SYMBOL_LENGTH, symbol), SYMBOL_MAX) : 0;
	uint16_t units[SYMBOL_MAX];

	b->size = 0;
	pd_put_utf16(b, units, read_units(v, symbol + vm->at[JVM_SYMBOL_BODY], size, units));
	pd_put(b, "", 1);
	v->failed |= strlen((char *)b->data) != b->size - 1 || (!size && part != SOURCE);
	return (char *)b->data;
}

bool java_symbol_is(struct view *v, const struct jvm *vm, uint64_t symbol, const char *text)
{
	size_t size = strlen(text), same = 0;

	if (jvm_get(v, vm, JVM_SYMBOL_LENGTH, symbol) != size)
		return false;
	while (same < size &&
	       view_byte(v, symbol + vm->at[JVM_SYMBOL_BODY] + same) == (uint8_t)text[same])
		same++;
	return same == size;
}

/* A generated class has an address or a count in its name, which no two runs share. */
static void trim_class(char *name)
{
	char *lambda = strstr(name, "$$Lambda"), *last = strrchr(name, '/'),
	     *address = strstr(name, "+0x");

	if (lambda)
		lambda[strlen("$$Lambda")] = '\0';
	else if (address)
		*address = '\0';
	else if (last && isdigit((unsigned char)last[1]))
		*last = '\0';
	else if (last && (strstr(name, "/reflect/Generated") || !strncmp(last, "/$Proxy", 7)))
		last[strcspn(last, "0123456789")] = '\0';
}

/* "(I[Ljava/lang/String;)V" gives "(int, String[])". */
static void put_parameters(struct pd_buffer *b, const char *signature)
{
	static const char letters[] = "BCDFIJSZ";
	static const char *const types[] = { "byte", "char", "double", "float",
					     "int",  "long", "short",  "boolean" };

	pd_put(b, "(", 1);
	for (const char *at = signature + (*signature == '('); *at && *at != ')';) {
		size_t dimensions = strspn(at, "["),
		       size = at[dimensions] == 'L' ? strcspn(at + dimensions, ";") : 0;
		const char *type = at + dimensions, *letter = *type ? strchr(letters, *type) : NULL;
		const char *slash = memrchr(type, '/', size), *name = slash ? slash + 1 : type + 1;

		pd_put(b, ", ", at > signature + 1 ? 2 : 0);
		if (letter)
			pd_put(b, types[letter - letters], strlen(types[letter - letters]));
		else if (size)
			pd_put(b, name, (size_t)(type + size - name));
		for (at = type + size + (type[size] != '\0'); dimensions; dimensions--)
			pd_put(b, "[]", 2);
	}
	pd_put(b, ")", sizeof(")"));
}

/* A source file is given the folders of its package, where compilers expect it. */
void java_name_scope(struct view *v, const struct jvm *vm, struct java_scope scope, uint64_t anchor,
		     struct java_texts *t, struct named_frames *frames)
{
	char *class = read_part(v, vm, scope.method, CLASS, &t->class);

	trim_class(class);

	const char *text = read_part(v, vm, scope.method, SOURCE, &t->symbol),
		   *slash = strrchr(class, '/');

	t->name.size = t->file.size = t->variant.size = 0;
	pd_put(&t->file, class, *text && slash ? (size_t)(slash + 1 - class) : 0);
	pd_put(&t->file, text, strlen(text) + 1);
	for (char *at = class; (at = strchr(at, '/'));)
		*at = '.';
	text = read_part(v, vm, scope.method, NAME, &t->symbol);
	pd_put(&t->name, class, strlen(class));
	pd_put(&t->name, ".", 1);
	pd_put(&t->name, text, strlen(text) + 1);
	put_parameters(&t->variant, read_part(v, vm, scope.method, SIGNATURE, &t->symbol));
	named_frames_add(frames,
			 (struct pd_function){ JAVA_DSO, (char *)t->name.data, (char *)t->file.data,
					       (char *)t->variant.data },
			 line_of(v, vm, scope), anchor);
}

void java_texts_free(struct java_texts *t)
{
	free(t->class.data);
	free(t->name.data);
	free(t->file.data);
	free(t->variant.data);
	free(t->symbol.data);
}
