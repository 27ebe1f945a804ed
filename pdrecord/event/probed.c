/* The events of probes and of calls.  These exit if the machine or the binary lacks them. */
#include "pdrecord/event/setup.h"

#include <fnmatch.h>

#include "common/base/message.h"
#include "pdrecord/elf/usdt.h"
#include "pdrecord/probe/lookup.h"
#include "pdrecord/probe/probes.h"
#include "pdrecord/system/syscall.h"
#include "pdrecord/system/tracefs.h"

/* Takes over tracepoint. */
static void attach(struct event *event, char *tracepoint, const struct target *target)
{
	uint64_t id;

	if (!tracefs_id(tracepoint, &id))
		pd_fail("%s: cannot read the tracepoint %s; run as root", event->base_name,
			tracepoint);
	free(event->tracepoint);
	event->tracepoint = tracepoint;
	event->attr.config = id;
	if (target->kind == TARGET_CPUS) /* our own calls would make more work without end */
		event_leave_out_recorder(event);
}

/* Takes over tracepoint.  The kernel's frames are the same for every call, and tell nothing. */
static struct event *add_half(struct event_list *events, char *tracepoint, bool is_end,
			      const struct target *target)
{
	bool system = strncmp(tracepoint, "raw_syscalls:", 13) == 0;
	char *name =
	    system ? pd_strdup(tracepoint) : pd_format("uprobe%s", strchr(tracepoint, ':'));
	struct event *event = event_list_add(events, name, PERF_TYPE_TRACEPOINT, 0);

	event->attr.sample_period = 1;
	event->attr.exclude_callchain_kernel = 1;
	event->own_call_graph = event->ends_call = is_end;
	event->is_call = true;
	event->is_uprobe = !system;
	attach(event, tracepoint, target);
	return event;
}

static void add_functions(struct event_list *events, struct probes *probes,
			  const struct options *opt)
{
	char *entries, *exits;

	probes_time(probes, opt->calls.items, opt->calls.count, &entries, &exits);
	add_half(events, entries, false, probes->target);
	add_half(events, exits, true, probes->target);
}

/* NULL for all.  capture/system_calls.c leaves out those of the wrong kind of program. */
static char *filter_of_syscalls(const struct options *opt)
{
	struct id_set numbers = { 0 };
	char *filter = NULL;

	for (int is_32_bit = 0; is_32_bit < 2; is_32_bit++)
		syscalls_add(&numbers, opt->syscalls.items, opt->syscalls.count, is_32_bit);
	for (size_t i = 0; i < numbers.count; i++) {
		char *before = filter;

		filter =
		    pd_format("%s%sid == %d", i ? before : "", i ? " || " : "", numbers.items[i]);
		free(before);
	}
	free(numbers.items);
	return filter;
}

static void add_syscalls(struct event_list *events, const struct options *opt,
			 const struct target *target)
{
	static const char *const halves[] = { "raw_syscalls:sys_enter", "raw_syscalls:sys_exit" };

	for (int is_end = 0; is_end < 2; is_end++) {
		char *filter = filter_of_syscalls(opt), *problem = tracefs_problem();

		if (problem)
			pd_fail("--syscalls: %s", problem);

		struct event *event = add_half(events, pd_strdup(halves[is_end]), is_end, target);

		if (filter)
			event_add_kernel_filter(event, filter);
		free(filter);
	}
}

void probed_events_make(struct event_list *events, const struct options *opt,
			const struct target *target)
{
	struct probes probes = { .target = target, .command = opt->command };

	for (struct event *e = events->items; e && e < events->items + events->count; e++)
		if (e->is_uprobe)
			attach(e, probes_make(&probes, e->tracepoint), target);
	if (opt->calls.count)
		add_functions(events, &probes, opt);
	if (opt->syscalls.count)
		add_syscalls(events, opt, target);
	probes_forget_binaries(&probes);
	events->registry = probes.registry;
}

/* Takes over name. */
static void offer(struct names *lines, char *const words[], const char *kind, char *name,
		  const char *detail)
{
	bool wanted = !words[1];

	for (char *const *pattern = words + 1; *pattern; pattern++)
		wanted |= strcmp(*pattern, kind) == 0 || fnmatch(*pattern, name, 0) == 0 ||
			  strcasestr(name, *pattern);
	if (wanted)
		*PD_PUSH(*lines) =
		    pd_format("%s:%s:%s%s%s", kind, words[0], name, *detail ? "  " : "", detail);
	free(name);
}

bool probed_events_print(char *const words[])
{
	struct binaries all = { 0 };
	struct binary *b = binaries_named(&all, words[0]);
	struct usdt_probes usdts = usdt_probes_of(b);
	struct names lines = { 0 };

	binary_load(b);
	for (const struct function *f = b->functions.items;
	     f && f < b->functions.items + b->functions.count; f++)
		if (!f->is_indirect && !function_is_cold(f))
			offer(&lines, words, "uprobe", function_name(f), "");
	for (const struct usdt_probe *m = usdts.items; m && m < usdts.items + usdts.count; m++)
		offer(&lines, words, "usdt", pd_format("%s:%s", m->provider, m->name),
		      m->arguments);
	names_sort(&lines);
	for (size_t i = 0; i < lines.count; i++) {
		for (const char *c = lines.items[i]; *c; c++)
			putchar((unsigned char)*c < ' ' || *c == '\177' ? '?' : *c);
		putchar('\n');
	}
	if (fflush(stdout) != 0 || ferror(stdout))
		pd_fail_errno("cannot write to stdout");

	bool any = lines.count;

	if (!any)
		pd_error("--list: no function or static probe of %s matches", words[0]);
	names_free(&lines);
	free(usdts.items);
	binaries_free(&all);
	return any;
}
