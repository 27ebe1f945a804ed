/* Untrusted text in SVG and HTML.  What comes in here has been through pd_put_escaped(). */
#pragma once

#include "pdprint/base/text.h"

/* Empty b, fill it through pd_put_escaped(), and lend the result. */
const char *printable(struct pd_buffer *b, const char *text);

/* Append text as the content of an element. */
void put_markup(struct pd_buffer *out, const char *text);
void put_fitted(struct pd_buffer *out, const char *text, size_t width); /* cut to so many columns */

/* Append the comma before a JSON item, unless the item follows '[' or ':'. */
void put_comma(struct pd_buffer *out);

/* Append a JSON item, with such a comma.  Strings are made safe to embed in markup. */
void put_item(struct pd_buffer *out, uint64_t number);
void put_quoted(struct pd_buffer *out, const char *text);
void put_raw_string(struct pd_buffer *out, const char *text); /* for text that is not yet escaped */
