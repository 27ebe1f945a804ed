/* A cache of basic blocks, so that each instruction is decoded only once. */
#pragma once

#include <intel-pt.h>

#include "pdauxdecode/pt/files.h"

enum { BLOCK_INSTRUCTIONS_MAX = 17 }; /* so that a block's size fits in a byte */

struct code_block {
	uint64_t offset;
	uint32_t file;
	int32_t displacement;	/* of a direct branch, from the block's end */
	uint32_t successors[2]; /* the last next block, when not taken and when taken */
	uint8_t mode, direct;
	uint8_t
	    last_class; /* the class of its last instruction; ptic_other unless that is a branch */
	uint8_t count;	/* 0 if there is no code */
	uint8_t starts[BLOCK_INSTRUCTIONS_MAX + 1]; /* of each instruction, and of what follows */
};

static inline bool block_ends_far(const struct code_block *block)
{
	return block->last_class >= ptic_far_call;
}

struct blocks { /* zero it to begin */
	PD_ARRAY(struct code_block) all;
	struct pd_index index;
};

/* The number of the block that starts at that offset. */
uint32_t blocks_find(struct blocks *blocks, struct files *files, struct code_file *file,
		     uint64_t offset, enum pt_exec_mode mode);

void blocks_free(struct blocks *blocks);
