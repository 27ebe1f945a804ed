#include "pdhist/query/filter.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/event_name.h"
#include "pdhist/query/keys.h"

void filter_describe(struct filter *f, const char *flag, const char *argument)
{
	char *old = f->description;

	f->description = pd_format("%s%s%s%s%s", old ? old : "", old ? " " : "", flag,
				   argument ? " " : "", argument ? argument : "");
	free(old);
}

static void compile(regex_t *regex, const char *flag, const char *text)
{
	int error = regcomp(regex, text, REG_EXTENDED | REG_NOSUB);
	char problem[128];

	if (!error)
		return;
	regerror(error, regex, problem, sizeof(problem));
	pd_misuse("%s %s: %s", flag, text, problem);
}

void pattern_add(struct pattern *p, const char *flag, const char *text)
{
	char *old = p->text;

	if (!*text)
		pd_misuse("%s needs a regular expression", flag);
	if (old)
		regfree(&p->regex);
	p->flag = flag;
	p->text = pd_format("%s%s%s", old ? old : "", old ? "|" : "", text);
	compile(&p->regex, flag, p->text);
	free(old);
}

const char *filter_stack_flag(const struct filter *f)
{
	for (size_t n = 0; n < STACK_PATTERNS; n++)
		if (f->patterns[n].text)
			return f->patterns[n].flag;
	return NULL;
}

void filter_prepare(struct filter *f)
{
	/* The first two patterns are perf's default, and the others match today's kernels. */
	static const char system_calls[] = "^sys_|^do_page_fault|^__[a-z0-9]+_sys_|^exc_page_fault";

	compile(&f->parent, "-p", f->parent_text ? f->parent_text : system_calls);
}

void filter_free(struct filter *f)
{
	for (size_t n = 0; n < STACK_PATTERNS; n++) {
		if (f->patterns[n].text)
			regfree(&f->patterns[n].regex);
		free(f->patterns[n].text);
	}
	name_filter_free(&f->comms);
	name_filter_free(&f->dsos);
	name_filter_free(&f->symbols);
	name_filter_free(&f->symbol_parts);
	name_filter_free(&f->events);
	free(f->cpus.ranges.items);
	free(f->tgids.ranges.items);
	free(f->pids.ranges.items);
	free(f->times.ranges.items);
	regfree(&f->parent);
	free(f->description);
}

void filter_report(const struct filter *f)
{
	name_filter_report(&f->events);
	range_filter_report(&f->times);
	range_filter_report(&f->cpus);
	range_filter_report(&f->tgids);
	range_filter_report(&f->pids);
	name_filter_report(&f->comms);
	name_filter_report(&f->dsos);
	name_filter_report(&f->symbols);
	name_filter_report(&f->symbol_parts);
	for (const struct pattern *p = f->patterns; p < f->patterns + STACK_PATTERNS; p++)
		if (p->text && !p->has_matched)
			pd_warn("%s %s matches no function%s", p->flag, p->text,
				f->has_seen_inlines ? ""
						    : "; a histogram has inlined ones only if it "
						      "was made with --inline");
}

uint32_t filter_keys(const struct filter *f)
{
	return (f->comms.flag ? KEY(COMM) : 0) | (f->dsos.flag ? KEY(DSO) : 0) |
	       (f->symbols.flag || f->symbol_parts.flag || f->hide_unresolved ? KEY(SYMBOL) : 0) |
	       (f->cpus.flag ? KEY(CPU) : 0) | (f->tgids.flag ? KEY(TGID) : 0) |
	       (f->pids.flag ? KEY(PID) : 0) | (f->exclude_other ? KEY(PARENT) : 0);
}

uint32_t filter_single_keys(const struct filter *f)
{
	return (f->comms.wanted.count == 1 ? KEY(COMM) : 0) |
	       (f->dsos.wanted.count == 1 ? KEY(DSO) : 0) |
	       (f->symbols.wanted.count == 1 ? KEY(SYMBOL) : 0);
}

/* "cycles" also stands for "cycles:u" and "cpu_core/cycles/P". */
bool filter_passes_event(struct filter *f, const char *name)
{
	char *bare = pd_event_bare_name(name);
	bool passes = name_filter_passes(&f->events, name, bare);

	free(bare);
	return passes;
}

static const char *name_of(const struct pd_hist *h, uint32_t string)
{
	return string ? pd_hist_text(h, string) : "[unknown]";
}

bool filter_passes_frame(struct filter *f, const struct pd_hist *h, const struct pd_frame *frame)
{
	const struct pd_object *object = &h->objects.items[frame->object];
	const char *symbol = name_of(h, frame->symbol);
	bool asked = f->symbols.flag || f->symbol_parts.flag;
	char *label = asked && !frame->symbol && frame->function ? pd_frame_label(h, frame) : NULL;
	/* Test all three, so that each filter sees every name for its suggestions. */
	bool dso =
	    name_filter_passes(&f->dsos, name_of(h, object->name), pd_hist_text(h, object->path));
	bool whole = name_filter_passes(&f->symbols, label ? label : symbol, label ? symbol : NULL);
	bool part = name_filter_finds(&f->symbol_parts, symbol, label);

	free(label);
	return dso && whole && part && (frame->symbol || !f->hide_unresolved);
}

bool filter_passes_thread(struct filter *f, const struct pd_hist *h, const struct pd_row *row)
{
	bool comm = name_filter_passes(&f->comms, name_of(h, row->comm), NULL);
	bool tgid = range_filter_passes(&f->tgids, (uint32_t)row->tgid);

	return range_filter_passes(&f->pids, (uint32_t)row->pid) && comm && tgid;
}

bool filter_counts_row(struct filter *f, const struct pd_hist *h, const struct pd_row *row)
{
	return range_filter_passes(&f->cpus, (uint32_t)row->cpu) &&
	       (!f->hide_unresolved || h->frames.items[row->frame].symbol);
}
