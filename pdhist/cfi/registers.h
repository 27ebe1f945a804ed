/* The state of an unwind: the registers of one frame, and the stack memory that can be read. */
#pragma once

#include <byteswap.h>

#include "common/record/sample.h"
#include "pdhist/cfi/rule.h"
#include "pdhist/model/deep_stack.h"

enum { REGISTERS_MAX = 32, STACK_SIZE_MAX = 64 << 20, RED_ZONE_MAX = 512 };
enum { ARM64_VG = 46 }; /* SVE's vector length, by both DWARF's number and the kernel's */

struct unwind_state {
	uint64_t registers[REGISTERS_MAX]; /* by DWARF number */
	uint32_t valid;			   /* a bit for each */
	uint64_t pc;
	uint64_t vg; /* the same in every frame; 0 if it was not sampled */

	struct pd_items dump;
	uint64_t dump_start;
	struct deep_stack *deep; /* stack memory beyond the dump, or NULL */
	uint64_t floor;		 /* the stack pointer at which the walk entered the current stack */
	uint8_t word_size;
	bool foreign;		/* the dump is in the other byte order */
	bool only_sp_and_pc;	/* the sample had only sp and pc */
	bool cut;		/* a read went past the recorded part of this stack */
	bool below;		/* a read was in the red zone, just below the sampled sp */
	uint64_t switch_record; /* the frame record on another stack where the walk ended, or 0 */
};

static inline bool unwind_read_word(struct unwind_state *s, uint64_t address, uint64_t *value)
{
	address = s->word_size == 4 ? (uint32_t)address : address;

	uint64_t at = address - s->dump_start;
	const unsigned char *word = at < s->dump.count && s->dump.count - at >= s->word_size
					? s->dump.data + at
				    : s->deep ? deep_stack_find(s->deep, address, s->word_size)
					      : NULL;

	if (!word) {
		s->cut |= address - s->floor < STACK_SIZE_MAX;
		s->below |= s->dump_start - address - 1 < RED_ZONE_MAX;
		return false;
	}
	if (s->word_size == 8)
		*value = s->foreign ? bswap_64(pd_load64(word)) : pd_load64(word);
	else
		*value = s->foreign ? bswap_32(pd_load32(word)) : pd_load32(word);
	return true;
}

static inline bool unwind_get_register(const struct unwind_state *s, uint64_t number,
				       uint64_t *value)
{
	*value = s->registers[number % REGISTERS_MAX];
	return number < REGISTERS_MAX && s->valid >> number & 1;
}

static inline void unwind_set_register(struct unwind_state *s, unsigned number, uint64_t value)
{
	s->registers[number] = value;
	s->valid |= 1U << number;
}
