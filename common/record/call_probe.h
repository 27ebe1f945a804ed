/*
 * What the probes of pdrecord --calls tell pdinject, in their fields.  A function has a probe on
 * its first instruction and on each one that may leave it.  pd-stream(5) lists the fields.
 */
#pragma once

#include <stdint.h>

/* The bits of the field "kind".  One instruction may be both an entry and an exit. */
enum pd_probe_kind {
	PD_PROBE_ENTRY = 1 << 0,
	PD_PROBE_PART = 1 << 1, /* the entry is that of a part which the compiler has outlined */
	PD_PROBE_RETURN = 1 << 2,
	PD_PROBE_JUMP = 1 << 3,	 /* to the function in the field "to", or to an unknown one if 0 */
	PD_PROBE_TIMED = 1 << 4, /* otherwise it is probed only because a timed one jumps to it */
	PD_PROBE_NOT_TAKEN = 1 << 5, /* it follows a conditional jump, which was thus not taken */
};

/* The fields "saved1" and so on are registers that a function must preserve for its caller. */
enum { PD_SAVED_REGISTERS = 6 };

/*
 * The field "types" has four bits for each argument, and then for the result.  They are 0 for a
 * whole register, or else a size in bytes, plus this if it is signed.
 */
enum { PD_TYPE_SIGNED = 8, PD_TYPE_BITS = 4 };

static inline unsigned pd_type_of(uint32_t types, unsigned part)
{
	return types >> PD_TYPE_BITS * part & ((1U << PD_TYPE_BITS) - 1);
}
