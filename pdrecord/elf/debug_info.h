/* What only a binary's debug information knows of its functions. */
#pragma once

#include "pdrecord/elf/binary.h"

/* Whether a function of that name, without its scope, was inlined. */
bool debug_info_inlines(struct binary *b, const char *name);

/* The types of its arguments and result, as common/record/call_probe.h packs them. */
uint32_t debug_info_types(struct binary *b, const struct function *f);

void debug_info_close(struct binary *b);
