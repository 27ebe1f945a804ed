/* The least DWARF that gives one function's code its source lines. */
#pragma once

#include "pdinject/jit/dump.h"

struct line_sections { /* zero it to begin */
	struct pd_buffer abbrev, info, line;
};

/* In its own byte order, for code at address, with addresses of address_size bytes. */
void line_sections_make(struct line_sections *s, const struct jit_code *code, uint32_t address,
			uint8_t address_size);
void line_sections_free(struct line_sections *s);
