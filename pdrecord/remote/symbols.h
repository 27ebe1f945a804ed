/* The symbols of a runtime, at their addresses in a running process. */
#pragma once

#include "pdrecord/remote/thread.h"
#include "pdrecord/system/maps.h"

typedef void remote_code_fn(void *context, const struct maps *maps, const struct pd_mmap *map);

/* Show `take` each executable mapping of a file.  False, with errno, if the maps cannot be read. */
bool remote_code_walk(struct remote_thread thread, remote_code_fn *take, void *context);

struct remote_symbol {
	const char *name; /* lent for the call */
	uint64_t address, size;
	bool is_32_bit;
};

typedef void remote_symbol_fn(void *context, const struct remote_symbol *symbol);

/*
 * Show `take` the symbols that the file of an executable mapping exports.  A full symbol table can
 * be huge, so it is read only with `all`, or if the file has the section `sign`, which may be NULL.
 * False, with errno, if the file cannot be opened.
 */
bool remote_symbols_walk(const struct maps *maps, const struct pd_mmap *map, bool all,
			 const char *sign, remote_symbol_fn *take, void *context);
