/* Writing one row of named fields, in the dialect of tsv, csv or json. */
#pragma once

#include <assert.h>

#include "pdprint/output/printer.h"

enum { FIELDS_MAX = PD_KEYS + LATENCIES + 8 };

/* A row that is being written. */
struct field_writer {
	struct printer *printer;
	const struct dialect *dialect;
	const char *const *names; /* up to a NULL */
	size_t at, start;	  /* the next field's number, and where the current one began */
};

static inline struct field_writer row_begin(struct printer *p, const char *const *names)
{
	return (struct field_writer){ .printer = p,
				      .dialect = p->opt->format->dialect,
				      .names = names };
}

/* Begin the next field, whose value the caller appends to the result. */
static inline struct pd_buffer *field(struct field_writer *c)
{
	struct pd_buffer *b = &c->printer->text;

	assert(c->names[c->at]);
	if (c->at)
		put_char(b, c->dialect->separator);
	if (c->dialect->objects) {
		put_text(b, c->at ? "\"" : "{\"");
		put_text(b, c->names[c->at]);
		put_text(b, "\":");
	}
	c->at++;
	c->start = b->size;
	return b;
}

/* The current field is text, not a number. */
static inline void quote(const struct field_writer *c)
{
	if (c->dialect->quote)
		c->dialect->quote(&c->printer->text, c->start);
}

static inline void field_text(struct field_writer *c, const char *text)
{
	c->printer->opt->format->escape(field(c), text);
	quote(c);
}

static inline void field_absent(struct field_writer *c)
{
	if (c->dialect->objects)
		c->at++;
	else
		field(c);
}

static inline void field_latency(struct field_writer *c,
				 const struct pd_distribution *d /* or NULL */, enum latency which)
{
	if (d && d->count)
		put_unsigned(field(c), latency_of(d, which));
	else
		field_absent(c);
}

static inline void row_end(const struct field_writer *c)
{
	if (c->dialect->objects)
		put_char(&c->printer->text, '}');
	printer_end_line(c->printer);
}

/* Write a header line, unless the last one named the same columns. */
static inline void name_columns(struct printer *p, const char *const *names)
{
	struct field_writer c = row_begin(p, names);
	size_t start = p->text.size;
	bool first = !p->columns.size;

	if (c.dialect->objects)
		return;
	for (; *names; names++)
		put_text(field(&c), *names);
	if (!printer_new_columns(p, start))
		return;
	if (!first)
		pd_warn(
		    "the input's parts have different columns, so a second header line follows; "
		    "merge them with pdhist first");
	printer_end_line(p);
}
