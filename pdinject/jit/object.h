/* An ELF file for one piece of generated code, so that it is named like any other. */
#pragma once

#include "common/binary/elf_id.h"
#include "pdinject/jit/dump.h"

/* object.c */

enum { OBJECT_CODE_OFFSET = 256 }; /* and its address */

struct pd_build_id object_build_id(const struct jit_code *code);

/* With the code, its symbol, and any lines and unwinding data.  False if the writing fails. */
bool object_write(int fd, const struct jit_code *code, const struct pd_build_id *id);

/* lines.c */

struct line_sections { /* zero it to begin */
	struct pd_buffer abbrev, info, line;
};

/* In its own byte order, for code at address, with addresses of address_size bytes. */
void line_sections_make(struct line_sections *s, const struct jit_code *code, uint32_t address,
			uint8_t address_size);
void line_sections_free(struct line_sections *s);
