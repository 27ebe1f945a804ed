/* The fields of probes, as uprobe_events takes them.  These exit for a machine that pd lacks. */
#pragma once

#include "pdrecord/elf/binary.h"

#define PROBE_CALLER "caller" /* the field that has the return address */

void registers_check(const struct binary *b);

/* Each appends fields, and no NUL.  `types` are as common/record/call_probe.h packs them. */
void registers_put_arguments(struct pd_buffer *text, const struct binary *b, uint32_t types);
void registers_put_result(struct pd_buffer *text, const struct binary *b);

/* The stack pointer and the return address, which are the same at a call's entry and its exit. */
void registers_put_frame(struct pd_buffer *text, const struct binary *b);

/* So are these, unless the function clobbers them.  Their fields are then 0. */
void registers_put_saved(struct pd_buffer *text, const struct binary *b, bool clobbers);

void registers_put_constant(struct pd_buffer *text, const char *name, int64_t value,
			    const char *type);
