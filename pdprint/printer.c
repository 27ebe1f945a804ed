#include "pdprint/printer.h"

#include <stdlib.h>

void printer_open(struct printer *p, const struct options *opt)
{
	*p = (struct printer){ .opt = opt, .output = pd_output_open(opt->common.output, 0666) };
}

void printer_flush(struct printer *p)
{
	if (p->text.size)
		pd_write_all(p->output.fd, p->text.data, p->text.size, p->output.name);
	p->text.size = 0;
}

bool printer_new_columns(struct printer *p, size_t start)
{
	const unsigned char *names = p->text.data + start;
	size_t size = p->text.size - start;

	if (size == p->columns.size && memcmp(names, p->columns.data, size) == 0) {
		p->text.size = start;
		return false;
	}
	p->columns.size = 0;
	pd_put(&p->columns, names, size);
	return true;
}

void printer_close(struct printer *p)
{
	printer_flush(p);
	pd_output_commit(&p->output);
	event_choice_free(&p->choice);
	free(p->text.data);
	free(p->columns.data);
}
