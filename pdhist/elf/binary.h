/* A binary is all that has been loaded for one dso: its files, segments and symbols. */
#pragma once

#include "common/record/cursor.h"
#include "pdhist/base/text_file.h"
#include "pdhist/elf/file.h"
#include "pdhist/elf/symtab.h"

struct segment {
	uint64_t offset, size, address;
};

enum { INLINE_DEPTH_MAX = 128 };

/* Its strings are lent by the binary, and may be NULL. */
struct source_frame {
	const char *function; /* inlined here; NULL for the outermost, which its symbol names */
	const char *file;
	uint32_t line;
};

/* Higher layers also keep their tables here, and resolver_unload() frees those. */
struct binary {
	struct pd_build_id build_id; /* the recorded one, or else that of the file in use */
	struct elf_file code;	     /* the file that was mapped */
	struct elf_file debug;	     /* its separate debug file */
	struct elf_file mini;	     /* its MiniDebugInfo */
	bool debug_sought;
	PD_ARRAY(struct segment) segments; /* those with code come first */
	uint64_t bias; /* offset + bias is the address, if no segment has that offset */
	struct symtab symtab;
	struct symtab variables; /* see resolver_variable() */
	bool variables_sought;
	PD_ARRAY(char *) names;		/* what the symbols' names point into */
	struct pd_cursor dynamic_names; /* the code's .dynstr, which is among those */

	int map_fd; /* a perf map, or -1; kept open, as its process may exit before it is read */
	struct text_file map_text;

	bool absent; /* there is no file at its path, and none was found elsewhere */
	bool eh_frame_sought, debug_frame_sought;
	struct cfi_table *eh_frame, *debug_frame; /* see resolver_eh_frame() */
	struct dwarf_info *dwarf; /* NULL until lines or inlined frames are needed */
	struct go_pclntab *go;	  /* NULL until Go's tables are needed */
};

struct binary *binary_new(void);
void binary_free(struct binary *b);

void binary_add_segments(struct binary *b); /* from its code */

/* Suspend the binary's files.  If one has changed, the binary loses its symbols. */
void binary_suspend(struct binary *b);

/* Convert an offset in the dso to an address in the symbol table. */
static inline uint64_t binary_address(const struct binary *b, uint64_t offset)
{
	for (size_t n = 0; n < b->segments.count; n++)
		if (offset - b->segments.items[n].offset < b->segments.items[n].size)
			return offset - b->segments.items[n].offset + b->segments.items[n].address;
	return offset + b->bias;
}
