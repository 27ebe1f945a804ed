/* Finding the tables of Go's runtime in a binary, through its `moduledata`. */
#pragma once

#include <stdbool.h>

#include "pdhist/elf/file.h"

enum go_part {
	GO_NAMES,     /* of functions */
	GO_UNITS,     /* for each compilation unit, the offsets of its files' names */
	GO_FILES,     /* their names */
	GO_VALUES,    /* the pc-value tables, which give a value for each range of code */
	GO_FUNCTIONS, /* an index by address, then a description of each */
	GO_DATA,      /* what descriptions point to, such as trees of inlined calls */
	GO_PARTS,
};

struct go_moduledata {
	struct {
		uint64_t offset, size; /* within the file */
	} parts[GO_PARTS];
	uint64_t text, text_size; /* functions' addresses count from text */
	uint64_t nr_functions;
	uint8_t quantum; /* the unit of instructions' sizes */
	bool since_1_20;
};

/*
 * Whether a file, which must not be suspended, has Go code.  This reads only the section headers.
 */
bool go_is_present(const struct elf_file *file);

/* False if its tables are damaged, or of a version that pd does not know. */
bool go_find_moduledata(const struct elf_file *file, struct go_moduledata *module);
