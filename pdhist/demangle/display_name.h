/* From a symbol to the name that is shown: demangled (C++, Rust, OCaml), and with no version. */
#pragma once

#include <stdbool.h>

enum display_flag {
	DISPLAY_DEMANGLED = 1 << 0,
	/* Drop an ELF symbol's version, but keep "@plt". */
	DISPLAY_UNVERSIONED = 1 << 1,
	DISPLAY_PARAMETERS = 1 << 2,
};

struct display_name { /* the caller frees both */
	char *name;
	char *parameters; /* what follows the name in its full form; NULL if not demangled */
};

struct display_name display_name_of(const char *symbol, unsigned flags);

/*
 * The C++ or Rust name, for the caller to free; NULL if it is not mangled.  It has no Rust hash,
 * and has its parameters and return type only if they are asked for.
 */
char *demangle(const char *name, bool with_parameters);
