/* An ELF file that may be probed, with the functions that it and its debug file name. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "common/base/memory.h"
#include "common/record/cursor.h"

struct function {
	const char *name; /* as the symbol table has it */
	uint64_t address, size;
	bool is_indirect;
	bool is_exported; /* another binary that asks for its name gets this one */
};

/* Whether the compiler has made `piece` from `whole`, and named it so with that suffix. */
bool function_comes_from(const struct function *piece, const struct function *whole,
			 const char *suffix);

/* Whether it is the seldom run code of another function, to which that one jumps. */
bool function_is_cold(const struct function *f);

struct binary {
	char *path, *root; /* as its process knows it, and where we find that process's "/" */
	int fd, debug_fd;
	Elf *elf, *debug; /* the second may be NULL */
	GElf_Ehdr header;
	char *bytes; /* the whole file */
	size_t size;
	dev_t device;
	ino_t inode;
	bool is_program; /* one that the target runs */

	/* From binary_load(). */
	PD_ARRAY(struct function) functions; /* by address */
	bool is_loaded, is_go, is_ocaml;

	/* These are read when they are first needed. */
	PD_ARRAY(struct code_range) unwound; /* by code_ranges.c */
	struct Dwarf *dwarf;		     /* by debug_info.h */
};

/* Open `file`, which goes by `path` under `root`.  NULL and errno, ENOEXEC if it is not ELF. */
struct binary *binary_open(const char *file, const char *root, const char *path);
struct binary *binary_adopt(int fd, const char *root, const char *path); /* takes over fd */
void binary_load(struct binary *b);
void binary_close(struct binary *b);

Elf_Scn *binary_section(Elf *elf, const char *name); /* or NULL */

/* Show `take` each named symbol of the dynamic table, and with `all` of the full table too. */
typedef void symbol_fn(void *context, const char *name, const GElf_Sym *symbol, bool is_exported);
void binary_walk_symbols(Elf *elf, bool all, symbol_fn *take, void *context);

/* Where an address is in the file; 0 if no segment with those PF_* flags has it. */
uint64_t binary_offset(const struct binary *b, uint64_t address, uint32_t flags);

struct pd_cursor binary_bytes(const struct binary *b, uint64_t address,
			      uint32_t flags); /* likewise */
bool binary_is_plt(const struct binary *b, uint64_t address);
const char *binary_import(const struct binary *b, uint64_t slot); /* that the loader puts there */
const struct function *binary_function_at(const struct binary *b, uint64_t address); /* or NULL */

uint64_t binary_variable(const struct binary *b, const char *name); /* its address, or 0 */
char *binary_loader(const struct binary *b); /* for the caller to free; NULL if it has none */
