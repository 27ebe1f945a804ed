#include "pdprint/output/printer.h"

#include <stdlib.h>
#include <unistd.h>

void printer_open(struct printer *p, const struct options *opt)
{
	*p = (struct printer){ .opt = opt, .output = pd_output_open(opt->common.output, 0666) };
	p->terminal = terminal_of(p->output.fd, opt->colour);
	if (opt->format->binary && p->terminal.present)
		pd_misuse(
		    "--format %s is binary, and will not be written to a terminal; use -o FILE",
		    opt->format->name);
	p->pager_due = p->terminal.present && p->output.fd == STDOUT_FILENO && !opt->no_pager;
}

void printer_flush(struct printer *p)
{
	if (!p->text.size)
		return;
	if (p->pager_due)
		pager_start();
	p->pager_due = false;
	p->written = true;
	pd_write_all(p->output.fd, p->text.data, p->text.size, p->output.name);
	p->text.size = 0;
}

void printer_colour(struct printer *p, size_t start, enum heat heat)
{
	static const char green[] = "\033[32m", red[] = "\033[31m";
	enum { SIZE = sizeof(red) - 1 };

	if (!p->terminal.colour || heat == HEAT_NONE)
		return;
	memcpy(text_open_up(&p->text, start, SIZE), heat == HEAT_HOT ? red : green, SIZE);
	put_text(&p->text, "\033[m");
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
	if (p->failed && !p->written) /* an older report is worth more than an empty one */
		pd_output_discard(&p->output);
	else
		pd_output_commit(&p->output);
	stripped_advise(&p->stripped);
	event_choice_free(&p->choice);
	free(p->text.data);
	free(p->columns.data);
}
