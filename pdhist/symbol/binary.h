/* What has been found for one dso. */
#ifndef PDHIST_BINARY_H
#define PDHIST_BINARY_H

#include <gelf.h>

#include "common/build_id.h"
#include "pdhist/symbol/symtab.h"

struct segment {
	uint64_t offset, size, address;
};

struct binary {
	struct pd_build_id build_id;	   /* the recorded one, or else that of the file in use */
	Elf *code;			   /* the file that was mapped, or NULL */
	Elf *debug;			   /* its separate debug file, or NULL */
	PD_ARRAY(struct segment) segments; /* those with code come first */
	uint64_t bias; /* added to an offset that no segment holds, it gives the address */
	struct symtab symtab;

	/* What later steps derive from it.  Each owner frees its own, before binary_free(). */
	uint32_t *frames; /* the namer's */
};

/* Take the ELF file at fd, which may be closed afterwards, as the code. */
bool binary_open_code(struct binary *b, int fd);

/* From an offset in the dso to an address as its symbols count them. */
uint64_t binary_address(const struct binary *b, uint64_t offset);

void binary_free(struct binary *b); /* NULL is allowed */

#endif
