/* The named values in a sample's raw data: those of a tracepoint, a probe or a call. */
#pragma once

#include "common/record/meta.h"

enum pd_raw_kind {
	PD_RAW_ABSENT,
	PD_RAW_NUMBER,
	PD_RAW_CHARS,  /* text, in place */
	PD_RAW_STRING, /* the number says where the text is */
	PD_RAW_ERRNO,  /* a system call's result, of which only the error matters */
	PD_RAW_OTHER,
};

struct pd_raw_field {
	enum pd_raw_kind kind;
	uint16_t offset, size;
	bool is_signed, foreign;
	uint8_t call_part; /* of a call, which may lack it: 1 more than its place; else 0 */
};

/* The raw data of a call's sample is a word for each of these, then 32 bits for those it has. */
enum pd_call_part { PD_CALL_ARG1, PD_CALL_RETVAL = 6, PD_CALL_PARTS };

/* Two more words follow those bits if the call had other timed calls within it. */
struct pd_nesting {
	uint64_t nested;    /* the nanoseconds of it that were spent in those */
	uint64_t recursive; /* the part of that which was spent in calls of the same function */
};

/* From the raw data of a call that lasted `period`, which neither number will exceed. */
struct pd_nesting pd_parse_nesting(const struct pd_meta *meta, const struct pd_items *raw,
				   uint64_t period);

/* By the text of a tracepoint's format, for data in the host's byte order. */
struct pd_raw_field pd_format_field(struct pd_cursor format, const char *name);

/* Whether it is a field's name, with or without a type after a colon, as in "arg1:s32". */
bool pd_is_field_name(const char *name);

#define PD_FIELD_TYPES "s8 s16 s32 s64 u8 u16 u32 u64"

/*
 * A type in the name keeps that many of a number's low bits, with or without a sign.  It makes
 * any other field PD_RAW_OTHER.
 */
struct pd_raw_field pd_event_field(const struct pd_meta *meta, const struct pd_event *event,
				   const char *name);

bool pd_field_convert(const struct pd_raw_field *field, const struct pd_items *raw,
		      uint64_t *value);

/* A signed one is extended.  False if the sample lacks it, or it is no number. */
static inline bool pd_field_number(const struct pd_raw_field *field, const struct pd_items *raw,
				   uint64_t *value)
{
	if (field->kind != PD_RAW_NUMBER || field->size != 8 || field->foreign ||
	    field->call_part || raw->count < field->offset + 8U)
		return pd_field_convert(field, raw, value);
	*value = pd_load64(raw->data + field->offset);
	return true;
}
