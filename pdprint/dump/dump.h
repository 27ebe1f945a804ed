/* -D: every record, with its offset and fields. */
#pragma once

#include "common/stream/reader.h"
#include "pdprint/output/printer.h"

/* Dump the record just read.  A malformed one is shown as bytes, and reported through in. */
void dump_record(struct printer *p, struct pd_reader *in, const struct pd_record *rec);

/* These append fields to the current line, and give each item of a list a line of its own. */

void dump_name(struct pd_buffer *b, const char *name); /* " name=" */
void dump_unsigned(struct pd_buffer *b, const char *name, uint64_t value);
void dump_signed(struct pd_buffer *b, const char *name, int64_t value);
void dump_hex(struct pd_buffer *b, const char *name, uint64_t value);
void dump_text(struct pd_buffer *b, const char *name, const char *text);
void dump_line(struct pd_buffer *b, const char *lead); /* begin an indented line */
void dump_bytes(struct pd_buffer *b, const unsigned char *data, size_t size);

/*
 * Read fields as a layout lists them, with blanks between: a type, a colon and a name each.
 * Types: uN, dN and xN for N-byte unsigned, signed and hexadecimal numbers; t for a time; cN for
 * text in N bytes; s for text up to a NUL; bN for N bytes; pN, with no name, for padding.  The
 * fields after "*" repeat, a line at a time, as often as the last number says.
 */
void dump_fields(struct pd_buffer *b, struct pd_cursor *c, const char *layout);

void dump_counts(struct pd_buffer *b, const struct pd_counts *counts);
void dump_callchain(struct pd_buffer *b, const struct pd_items *chain);
void dump_sample(struct pd_buffer *b, const struct pd_event *event, const struct pd_sample *s);
void dump_trailer(struct pd_buffer *b, const struct pd_event *event, const struct pd_sample *s);
