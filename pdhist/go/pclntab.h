/*
 * Names, lines and frame sizes from Go's pclntab, the tables that its runtime uses for tracebacks
 * and that stripping leaves in place.  They are read from Go 1.18 on, for any machine, each when it
 * is first needed.  Damage gives one warning, and only the damaged part is lost.
 */
#pragma once

#include "pdhist/elf/binary.h"

/*
 * Add the Go functions of b's code, unless it has a symbol table.  The file must not be suspended.
 */
void go_symbols_add(struct binary *b);

/* Whether b's names came from the pclntab. */
bool go_is_stripped(const struct binary *b);

/* As dwarf_source(). */
size_t go_source(struct binary *b, uint64_t address, struct source_frame frames[INLINE_DEPTH_MAX]);

struct go_frame {
	const char *function; /* lent by the binary */
	uint32_t size;	      /* how far the function has moved the stack pointer by now */
	bool outermost;
	bool moves_stack; /* it sets the stack pointer in ways that size does not tell */
};

/* False if no Go function is at address. */
bool go_frame_at(struct binary *b, uint64_t address, struct go_frame *frame);

void go_pclntab_free(struct go_pclntab *table); /* NULL is allowed */
