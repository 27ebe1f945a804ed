/* Where the text goes.  Append to `text`, and end each line with printer_end_line(). */
#ifndef PDPRINT_PRINTER_H
#define PDPRINT_PRINTER_H

#include "common/io.h"
#include "pdprint/options.h"
#include "pdprint/text.h"

enum { PRINTER_BLOCK = 1 << 16 };

struct printer {
	const struct options *opt;
	struct pd_output output;
	struct pd_buffer text;
	struct pd_buffer columns; /* the line of column names that is in force, if any */
};

static inline void printer_flush(struct printer *p)
{
	if (p->text.size)
		pd_write_all(p->output.fd, p->text.data, p->text.size, p->output.name);
	p->text.size = 0;
}

static inline void printer_end_line(struct printer *p)
{
	put_char(&p->text, '\n');
	if (p->text.size >= PRINTER_BLOCK)
		printer_flush(p);
}

#endif
