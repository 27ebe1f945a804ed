/*
 * The names, files and lines of Java methods.  Nothing is cached: a class may be unloaded at any
 * time.
 */
#pragma once

#include "pdrecord/java/vm.h"

#define JAVA_DSO "[java]"

/* A method, and where it is executing. */
struct java_scope {
	uint64_t method;
	int32_t bci; /* the offset in its bytecode; negative at its entry, or if unknown */
};

/* Room to work in; zero it to begin. */
struct java_texts {
	struct pd_buffer class, name, file, variant, symbol;
};

/* Announce all that naming these methods will read, so that it takes a few system calls in all. */
void java_announce_methods(struct view *v, const struct jvm *vm, const struct java_scope *scopes,
			   size_t count);

/* Where a method's bytecode is, and its size. */
uint64_t java_bytecode(struct view *v, const struct jvm *vm, uint64_t method, uint64_t *size);

/* Add the scope as the next outer frame.  Fails the view if it is no method. */
void java_name_scope(struct view *v, const struct jvm *vm, struct java_scope scope, uint64_t anchor,
		     struct java_texts *texts, struct named_frames *frames);
void java_texts_free(struct java_texts *texts);

bool java_symbol_is(struct view *v, const struct jvm *vm, uint64_t symbol, const char *text);

/* One of HotSpot's packed integers, of one to five bytes.  It advances *address. */
uint32_t java_packed_number(struct view *v, const struct jvm *vm, uint64_t *address);
