/* Source lines and inlined frames, from a binary's DWARF. */
#pragma once

#include "pdhist/locate/locate.h"

/*
 * The frames at address, outermost first, each with the line that it has reached.  Returns their
 * number, which is 0 if nothing is known.
 */
size_t dwarf_source(struct locator *l, struct dso *dso, uint64_t address,
		    struct source_frame frames[INLINE_DEPTH_MAX]);

/*
 * Announce that address will be looked up.  True if the binary's DWARF is slow to read and is still
 * unread.  The caller should then postpone dwarf_source(), because one pass will fetch what all the
 * announced addresses need.
 */
bool dwarf_expect(struct locator *l, struct dso *dso, uint64_t address);

void dwarf_info_free(struct dwarf_info *info); /* NULL is allowed */
