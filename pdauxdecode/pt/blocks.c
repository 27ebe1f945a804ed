/*
 * libipt decodes instructions only along a trace, so each block is given a tiny trace that starts
 * at its first byte.  With the blocks cached, a real trace costs one step for each branch.
 */
#include "pdauxdecode/pt/blocks.h"

#include <stdlib.h>

#include "common/base/message.h"

enum { ORIGIN = 0x1000, BLOCK_BYTES_MAX = BLOCK_INSTRUCTIONS_MAX * pt_max_insn_size };

static int read_code(uint8_t *bytes, size_t size, const struct pt_asid *asid, uint64_t address,
		     void *code)
{
	struct pd_cursor c = *(const struct pd_cursor *)code;

	(void)asid;
	if (address - ORIGIN >= pd_left(&c))
		return -pte_nomap;
	c.pos += address - ORIGIN;
	size = size < pd_left(&c) ? size : pd_left(&c);
	memcpy(bytes, c.pos, size);
	return (int)size;
}

/* A direct branch is any prefixes, its opcode, and then only its displacement. */
static void find_displacement(struct code_block *block, const struct pt_insn *insn)
{
	static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
	const uint8_t *at = insn->raw, *end = at + insn->size;
	uint32_t value = 0;

	while (at + 1 < end && (memchr(prefixes, *at, sizeof(prefixes) - 1) ||
				(insn->mode == ptem_64bit && *at >> 4 == 4)))
		at++;
	block->direct = insn->iclass == ptic_cond_jump || *at == 0xe8 || *at == 0xe9 || *at == 0xeb;
	at += *at == 0x0f ? 2 : 1;
	if (!block->direct || at >= end)
		return;
	value = end[-1] >> 7 ? UINT32_MAX : 0;
	while (end > at)
		value = value << 8 | *--end;
	block->displacement = (int32_t)value;
}

static void add_instructions(struct code_block *block, struct pt_insn_decoder *decoder)
{
	int status = pt_insn_sync_forward(decoder);

	for (struct pt_event event; status > 0 && status & pts_event_pending;)
		status = pt_insn_event(decoder, &event, sizeof(event));
	while (status >= 0 && block->last_class == ptic_other &&
	       block->count < BLOCK_INSTRUCTIONS_MAX) {
		struct pt_insn insn = { 0 };

		status = pt_insn_next(decoder, &insn, sizeof(insn)); /* may fail past a branch */
		if (insn.iclass == ptic_error || !insn.size)
			return;
		block->starts[block->count + 1] =
		    (uint8_t)(block->starts[block->count] + insn.size);
		block->count++;
		block->last_class =
		    (uint8_t)(insn.iclass == ptic_ptwrite ? ptic_other : insn.iclass);
		if (insn.iclass == ptic_cond_jump || insn.iclass == ptic_jump ||
		    insn.iclass == ptic_call)
			find_displacement(block, &insn);
	}
}

static void decode(struct code_block *block, struct pd_cursor code)
{
	uint8_t mode = block->mode == ptem_64bit ? 1 : block->mode == ptem_32bit ? 2 : 0;
	/* PSB, MODE, FUP to the origin, PSBEND, and one TNT. */
	uint8_t trace[] = { [16] = 0x99, mode, 0x3d, ORIGIN & 0xff, ORIGIN >> 8, 0x02, 0x23, 0x04 };
	struct pt_config config = { .size = sizeof(config),
				    .begin = trace,
				    .end = trace + sizeof(trace) };

	for (size_t n = 0; n < 16; n++)
		trace[n] = n % 2 ? 0x82 : 0x02;

	struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);

	if (!decoder)
		pd_fail("out of memory");
	pt_image_set_callback(pt_insn_get_image(decoder), read_code, &code);
	add_instructions(block, decoder);
	pt_insn_free_decoder(decoder);
}

uint32_t blocks_find(struct blocks *blocks, struct files *files, struct code_file *file,
		     uint64_t offset, enum pt_exec_mode mode)
{
	struct pd_probe probe =
	    pd_index_probe(&blocks->index, pd_hash(pd_hash(0, file->number), offset));
	uint8_t code[BLOCK_BYTES_MAX];

	for (uint32_t n; pd_index_next(&blocks->index, &probe, &n);) {
		const struct code_block *known = &blocks->all.items[n];

		if (known->offset == offset && known->file == file->number && known->mode == mode)
			return n;
	}
	pd_index_add(&blocks->index, &probe, blocks->all.count);

	struct code_block *block = PD_PUSH(blocks->all);

	*block = (struct code_block){ .offset = offset,
				      .file = file->number,
				      .mode = (uint8_t)mode,
				      .last_class = ptic_other };
	decode(block, pd_cursor_of(code, files_read(files, file, offset, code, sizeof(code))));
	return (uint32_t)blocks->all.count - 1;
}

void blocks_free(struct blocks *blocks)
{
	free(blocks->all.items);
	pd_index_free(&blocks->index);
}
