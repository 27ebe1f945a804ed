/* Functions by the names that people give them. */
#pragma once

#include "pdrecord/probe/program.h"

struct match {
	struct binary *binary;
	const struct function *function;
	bool by_glob;
};

struct matches {
	struct match *items;
	size_t count, capacity;
};

/*
 * Add the functions that "[BINARY:]FUNCTION" means, each address once.  With no binary, those of
 * the programs, or else those of their libraries.  Exits with the reason if there is none.
 */
void lookup_functions(struct binaries *all, const char *text, struct matches *found);

/* Those that the compiler has outlined from it, such as f.part.0.  Free the items. */
struct matches lookup_parts(const struct match *whole);

/* Those that a binary may get when it asks the loader for that name.  Free the items. */
struct matches lookup_import(const struct binaries *all, const struct binary *from,
			     const char *name);

char *function_name(const struct function *f); /* for people; the caller frees it */
