#include "pdhist/count/advice.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/message.h"
#include "pdhist/frame/callchain.h"

/* The thresholds for a warning.  That of cut stacks is lower, because a cut is certain. */
enum { PERCENT_MIN = 10, SAMPLES_MIN = 30, CUT_PERCENT_MIN = 5 };
enum { PREEMPTED_MIN = 100000000 }; /* nanoseconds */
enum { DUMP_MAX = 65528 };

static double discount_of(const struct pd_row *row)
{
	double excess = (double)row->samples - (double)row->period / PD_LONG_WAIT;

	return row->state == PD_RUNNING ? 0 : MAX(excess, 0);
}

static void add_row(struct tally *tally, const struct pd_row *row)
{
	tally->samples += row->samples;
	tally->discount += discount_of(row);
}

static void add_tally(struct tally *sum, struct tally part)
{
	sum->samples += part.samples;
	sum->discount += part.discount;
}

static double weight_of(struct tally tally)
{
	return MAX((double)tally.samples - tally.discount, 0);
}

static void consider(void *best, const struct map *map)
{
	static const struct {
		const char *pattern;
		enum cause cause;
	} signs[] = {
		{ "jit-[0-9]*.dump", CAUSE_JITDUMP },
		{ "libjvm.so", CAUSE_JAVA },
		{ "node", CAUSE_NODE },
		{ "nodejs", CAUSE_NODE },
		{ "libnode.so*", CAUSE_NODE },
	};
	enum cause *cause = best;

	for (size_t n = 0; n < PD_COUNT(signs); n++)
		if (signs[n].cause < *cause && fnmatch(signs[n].pattern, map->dso->name, 0) == 0)
			*cause = signs[n].cause;
}

/* Which runtime generated a process's code, going by what the process has mapped. */
static enum cause runtime_of(struct machine *machine, int32_t pid)
{
	enum cause cause = CAUSE_OTHER_JIT;

	space_visit(threads_get(&machine->threads, pid, pid)->process->space, 0, consider, &cause);
	return cause;
}

/*
 * The runtime's flags that a JIT's process had.  In perf's recordings, only the recorder's own
 * command line can show them.
 */
static unsigned runtime_flags_of(struct machine *machine, const struct dso *dso)
{
	struct pd_cursor words = pd_feature(machine->meta, PD_FEATURE_CMDLINE);

	return threads_get(&machine->threads, dso->pid, dso->pid)->process->runtime_flags |
	       pd_runtime_flags(words.pos, pd_left(&words)) |
	       (dso->binary && dso->binary->symtab.symbols.count ? PD_HAS_PERF_MAP : 0);
}

static void note_absent(struct advice *a, const struct dso *dso, struct tally tally)
{
	add_tally(&a->affected[CAUSE_ABSENT_FILE], tally);
	a->several_absent |= a->absent_path && strcmp(a->absent_path, dso->path) != 0;
	if (tally.samples <= a->absent_most)
		return;
	free(a->absent_path);
	a->absent_path = pd_strdup(dso->path);
	a->absent_most = tally.samples;
}

static void gather_nameless(struct advice *a, const struct symbolizer *s)
{
	const struct pd_hist *h = s->hist;
	struct machine *machine = s->machine;
	struct tally *nameless = pd_alloc(h->objects.count, sizeof(*nameless));

	for (size_t n = 0; n < h->rows.count; n++) {
		const struct pd_frame *frame = &h->frames.items[h->rows.items[n].frame];

		if (!frame->symbol)
			add_row(&nameless[frame->object], &h->rows.items[n]);
	}
	for (size_t n = 0; n < s->dsos.count; n++) {
		const struct dso *dso = machine->dsos.all.items[n];
		uint32_t object = s->dsos.items[n].object;

		if (object && dso->kind == DSO_JIT)
			a->runtime_flags |= runtime_flags_of(machine, dso);
		if (!object || !nameless[object].samples)
			continue;
		if (dso->kind == DSO_JIT)
			add_tally(&a->affected[runtime_of(machine, dso->pid)], nameless[object]);
		else if (dso->binary && dso->binary->absent)
			note_absent(a, dso, nameless[object]);
		nameless[object] = (struct tally){ 0 };
	}
	free(nameless);
}

/* Python's frames are named py::, whether pdrecord read them or -X perf made them. */
static void gather_python(struct advice *a, const struct pd_hist *h)
{
	bool *interpreter = pd_alloc(h->frames.count, sizeof(*interpreter)), any = false;
	bool has_stubs = false;

	for (size_t n = 0; n < h->frames.count; n++) {
		const char *name = pd_hist_text(h, h->frames.items[n].symbol);

		any |= interpreter[n] = strcmp(name, "_PyEval_EvalFrameDefault") == 0;
		has_stubs |= strncmp(name, "py::", 4) == 0;
	}
	if (any && !has_stubs) {
		bool *within = pd_alloc(h->nodes.count, sizeof(*within));

		for (size_t n = 1; n < h->nodes.count; n++)
			within[n] = within[h->nodes.items[n].caller] ||
				    interpreter[h->nodes.items[n].frame];
		for (size_t n = 0; n < h->rows.count; n++)
			if (within[h->rows.items[n].stack])
				add_row(&a->affected[CAUSE_PYTHON], &h->rows.items[n]);
		free(within);
	}
	free(interpreter);
}

static const struct pd_frame *frame_of(const struct pd_hist *h, uint32_t node)
{
	return &h->frames.items[h->nodes.items[node].frame];
}

/* For each node, the innermost that is neither the kernel's nor inlined.  The caller frees it. */
static uint32_t *find_user_nodes(const struct pd_hist *h)
{
	uint32_t *users = pd_alloc(h->nodes.count, sizeof(*users));

	for (uint32_t n = 1; n < h->nodes.count; n++) {
		const struct pd_frame *frame = frame_of(h, n);
		bool skipped = h->objects.items[frame->object].kind == PD_OBJECT_KERNEL ||
			       frame->flags & PD_FRAME_INLINED;

		users[n] = skipped ? users[h->nodes.items[n].caller] : n;
	}
	return users;
}

/* In code with no frame pointer, the kernel finds no caller, or an unmapped address. */
static void check_callers(struct advice *a, const struct pd_hist *h, const struct pd_row *row,
			  uint32_t node)
{
	uint32_t object = frame_of(h, node)->object;

	if (object && !frame_of(h, h->nodes.items[node].caller)->object)
		add_row(&a->affected[h->objects.items[object].kind == PD_OBJECT_JIT
					 ? CAUSE_JIT_FRAME_POINTERS
					 : CAUSE_NO_FRAME_POINTERS],
			row);
}

/*
 * Two kinds of sample lack callers for other reasons: waits, of which only some are sampled, and
 * those of a hardware trace, which has only the calls made while it ran.
 */
static bool may_lack_stack(const struct pd_event *event)
{
	return (event->name && pd_timing_of_name(event->name) == PD_TIMING_WAIT) ||
	       (event->ids.count && event->ids.items[0] - PD_DECODED_ID < PD_EVENTS_MAX);
}

static bool ends_in_jit(const struct pd_hist *h, uint32_t node)
{
	while (h->nodes.items[node].caller)
		node = h->nodes.items[node].caller;
	return h->objects.items[frame_of(h, node)->object].kind == PD_OBJECT_JIT;
}

static enum cause cause_of_cut(const struct pd_hist *h, const struct pd_row *row, bool has_dump)
{
	switch (row->cut) {
	case CUT_AT_GOROUTINE:
		return CAUSE_GOROUTINE;
	case CUT_AT_SIGNAL:
		return CAUSE_SIGNAL_STACK;
	case CUT_AT_REGISTER:
		return CAUSE_LOST_REGISTER;
	case CUT_IN_RUNTIME:
		return CAUSE_RUNTIME_FRAME;
	case CUT_AT_RED_ZONE:
		return CAUSE_RED_ZONE;
	case CUT_BY_WRONG_TABLE:
		return CAUSE_WRONG_TABLE;
	case CUT_BY_NO_TABLE:
		return ends_in_jit(h, row->stack) ? CAUSE_CUT_IN_JIT : CAUSE_NO_TABLE;
	default:
		return has_dump ? CAUSE_SMALL_DUMP : CAUSE_DEEP_CHAIN;
	}
}

static void gather_stacks(struct advice *a, const struct pd_hist *h, const struct pd_meta *meta,
			  bool whole_stacks)
{
	const uint64_t kinds =
	    PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK;
	uint32_t *users = find_user_nodes(h);

	for (const struct pd_row *row = h->rows.items; row < h->rows.items + h->rows.count; row++) {
		if (!row->stack)
			continue;

		const struct pd_event *event = meta->events.items[row->event];
		const struct perf_event_attr *attr = &event->attr;
		bool has_dump = attr->sample_type & PERF_SAMPLE_STACK_USER;

		if (!has_dump && attr->sample_max_stack == 1)
			continue; /* no callers were asked for */
		if (row->cut) {
			enum cause cause = cause_of_cut(h, row, has_dump);

			add_row(&a->affected[cause], row);
			if (cause == CAUSE_SMALL_DUMP)
				a->dump_size = attr->sample_stack_user;
			if (cause == CAUSE_DEEP_CHAIN)
				a->chain_limit = callchains_limit(event);
		} else if (whole_stacks && (attr->sample_type & kinds) == PERF_SAMPLE_CALLCHAIN &&
			   !attr->exclude_callchain_user && !may_lack_stack(event)) {
			check_callers(a, h, row, users[row->stack]);
		}
	}
	free(users);
}

static void gather_waits(struct advice *a, const struct pd_hist *h, const struct pd_meta *meta)
{
	a->reads_blocked = pd_meta_event_by_id(meta, PD_BLOCKED_ID);
	for (size_t n = 0; n < meta->events.count; n++)
		a->samples_switches |=
		    meta->events.items[n]->attr.type == PERF_TYPE_SOFTWARE &&
		    meta->events.items[n]->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
	for (const struct pd_row *row = h->rows.items; row < h->rows.items + h->rows.count; row++) {
		if (row->event >= meta->events.count ||
		    (row->state == PD_RUNNING &&
		     !pd_is_clock(&meta->events.items[row->event]->attr)))
			continue;
		a->all.discount += discount_of(row);
		a->times[row->state] += row->period;
		a->stackless[row->state] += row->frame ? 0 : row->period;
	}
}

void advice_gather(struct advice *advice, const struct symbolizer *s, bool whole_stacks)
{
	const struct pd_hist *h = s->hist;

	if (!h->rows.count || !(s->details & DETAIL_SYMBOL))
		return;
	for (size_t n = 0; n < h->events.count; n++)
		advice->all.samples += h->events.items[n].all.samples;
	advice->sought_java = runtime_was_sought(&s->machine->threads.functions, "[java]");
	advice->sought_node = runtime_was_sought(&s->machine->threads.functions, "[js]");
	gather_nameless(advice, s);
	if (!(h->flags & PD_HIST_SAMPLES))
		gather_waits(advice, h, s->resolver.locator.meta);
	if (!(h->flags & PD_HIST_STACKS))
		return;
	advice->sought_python = runtime_was_sought(&s->machine->threads.functions, "[python]");
	gather_python(advice, h);
	gather_stacks(advice, h, s->resolver.locator.meta, whole_stacks);
}

/* The rest of the sentence that begins with the share.  The caller frees it. */
static char *explain(const struct advice *a, enum cause cause)
{
	const char *unread =
	    pd_losses_unread_cause(&a->losses, (uint64_t)weight_of(a->affected[cause]));
	const char *unread_vm = unread ? unread : "its VM was still starting, or is unknown";

	if (unread &&
	    (cause == CAUSE_GOROUTINE || cause == CAUSE_SIGNAL_STACK || cause == CAUSE_SMALL_DUMP))
		return pd_format("have stacks that are cut short, as %s", unread);
	if (cause == CAUSE_PYTHON && a->sought_python)
		return pd_format("are in Python code, whose functions do not show, as %s",
				 unread ? unread
					: "pdrecord found no interpreter before the process ended; "
					  "it looks in the program, "
					  "and in files named python* or libpython*");
	if ((cause == CAUSE_JAVA && a->sought_java) || (cause == CAUSE_NODE && a->sought_node))
		return pd_format("are in %s code, which has no names, as %s",
				 cause == CAUSE_JAVA ? "Java" : "JavaScript", unread_vm);
	if (cause == CAUSE_CUT_IN_JIT && a->sought_java)
		return pd_format("have stacks that are cut at generated code, as %s", unread_vm);
	if (a->runtime_flags & PD_HAS_PERF_MAP && cause >= CAUSE_JAVA && cause <= CAUSE_OTHER_JIT)
		return pd_format(
		    "are in generated code whose perf map is gone or lacks them; %sput "
		    "pdinject --cache right after the recorder",
		    cause == CAUSE_JAVA ? "run jcmd PID Compiler.perfmap while recording, and "
					: "");
	switch (cause) {
	case CAUSE_ABSENT_FILE:
		return pd_format("have no name, since %s%s not there; point --symfs at a copy, or "
				 "keep one next time with pdinject --cache",
				 a->absent_path, a->several_absent ? " and others are" : " is");
	case CAUSE_JITDUMP:
		return pd_strdup("are in generated code whose names are in a jitdump; put "
				 "pdinject -j before pdhist");
	case CAUSE_JAVA:
		return pd_strdup(
		    "are in Java code, which has no names; record with pdrecord --java, "
		    "or run jcmd PID Compiler.perfmap");
	case CAUSE_NODE:
		return pd_strdup(
		    "are in JavaScript code, which has no names; record with pdrecord --node, "
		    "or run node with --perf-basic-prof");
	case CAUSE_OTHER_JIT:
		return pd_strdup("are in generated code, which has no names; have its runtime "
				 "write /tmp/perf-PID.map, or a jitdump for pdinject -j");
	case CAUSE_PYTHON:
		return pd_strdup("are in Python code, whose functions do not show; record with "
				 "pdrecord --python");
	case CAUSE_NO_FRAME_POINTERS:
		return pd_strdup("have no callers, since their code has no frame pointers; record "
				 "with --call-graph dwarf, or build with -fno-omit-frame-pointer");
	case CAUSE_JIT_FRAME_POINTERS:
		return pd_format(
		    "have no callers, since their generated code has no frame pointers%s",
		    a->runtime_flags & PD_HAS_FRAME_POINTERS
			? ""
			: "; for Java, record with pdrecord --java");
	case CAUSE_GOROUTINE:
		return pd_strdup("have stacks that end where Go left a goroutine's stack, which "
				 "their dumps lack; try --call-graph fp, or, for calls of C, "
				 "pdrecord --call-graph dwarf with no size");
	case CAUSE_SIGNAL_STACK:
		return pd_strdup("have stacks that end at a signal handler's own stack, as their "
				 "dumps lack the one that it interrupted; record with pdrecord "
				 "--call-graph dwarf, with no size, or try fp");
	case CAUSE_LOST_REGISTER:
		return pd_strdup("have stacks that end for want of a register that /proc does not "
				 "give for a blocked thread; record as root, from before the wait");
	case CAUSE_RUNTIME_FRAME:
		return pd_strdup("have stacks that are cut where a runtime's frames could not be "
				 "followed, as where a virtual thread keeps the rest in the heap");
	case CAUSE_RED_ZONE:
		return pd_strdup(
		    "have stacks that are cut where a function keeps the way to its caller below "
		    "the stack pointer, which no dump holds; try --call-graph fp or lbr");
	case CAUSE_WRONG_TABLE:
		return pd_strdup(
		    "have stacks that are cut where an unwind table leads to no caller; "
		    "correct that code's CFI directives, or try --call-graph fp or lbr");
	case CAUSE_NO_TABLE:
		return pd_strdup(
		    "have stacks that are cut at code with no frame pointer, for which no unwind "
		    "table was found; install its binary or debug file, or build it with either");
	case CAUSE_CUT_IN_JIT:
		return pd_strdup(
		    "have stacks that are cut at generated code with no frame pointer; "
		    "for Java, record with pdrecord --java");
	case CAUSE_SMALL_DUMP:
		if (a->has_deep_stacks)
			return pd_strdup(
			    "have stacks that are cut short, as the rest was over 8 MB, "
			    "or its end is not known; try --call-graph fp");
		return a->dump_size < DUMP_MAX
			   ? pd_format("have stacks that are cut short by the dump's size; try "
				       "--call-graph dwarf,%" PRIu64,
				       MIN(4 * a->dump_size, DUMP_MAX))
			   : pd_format(
				 "have stacks that are cut short even by dwarf,%d; with no size, "
				 "pdrecord --call-graph dwarf reads up to 8 MB more, as far as "
				 "time and permission allow; or try --call-graph fp",
				 DUMP_MAX);
	default:
		return pd_format("have stacks that are cut short at %" PRIu64 " frames; raise "
				 "kernel.perf_event_max_stack",
				 a->chain_limit);
	}
}

/* False if too little of the whole lacks a stack. */
static bool warn_of_stackless(const struct advice *a, uint64_t part, uint64_t whole,
			      const char *which)
{
	double share = whole ? 100.0 * (double)part / (double)whole : 0;

	if (share < CUT_PERCENT_MIN)
		return false;
	pd_warn("%.1f%% of the time %s (%.3f s) has no stack, so the shares of the "
		"rest may be too low; %s",
		share, which, (double)part / 1e9,
		!a->reads_blocked ? "record again with pdrecord --off-cpu"
		: a->samples_switches
		    ? a->losses.amounts[PD_LOSS_LOST] ? "records were lost" : "record for longer"
		: a->stackless[PD_PREEMPTED] > part / 2
		    ? "preempted threads give one only to root, or with "
		      "kernel.perf_event_paranoid at 1"
		    : "record for longer, or as root");
	return true;
}

/* Idle threads can make any share of all the waits small, so preemptions are also judged alone. */
static void advise_on_waits(const struct advice *a)
{
	const uint64_t *times = a->times, *stackless = a->stackless;

	if (!warn_of_stackless(a, stackless[PD_PREEMPTED] + stackless[PD_WAITING],
			       times[PD_PREEMPTED] + times[PD_WAITING], "off the CPU") &&
	    times[PD_RUNNING] && stackless[PD_PREEMPTED] >= PREEMPTED_MIN)
		warn_of_stackless(a, stackless[PD_PREEMPTED],
				  times[PD_PREEMPTED] + times[PD_RUNNING],
				  "that threads could run");
}

static bool deserves_warning(const struct advice *a, enum cause cause)
{
	double weight = weight_of(a->affected[cause]), all = weight_of(a->all);

	if (!a->affected[cause].samples || !a->all.samples)
		return false;
	return cause >= CAUSE_GOROUTINE
		   ? 100 * weight >= CUT_PERCENT_MIN * all
		   : 100 * weight >= PERCENT_MIN * all && weight >= SAMPLES_MIN;
}

void advice_give(struct advice *advice)
{
	advise_on_waits(advice);
	for (enum cause cause = 0; cause < CAUSES; cause++) {
		if (!deserves_warning(advice, cause))
			continue;

		uint64_t count = advice->affected[cause].samples, all = advice->all.samples;
		char *text = explain(advice, cause);

		pd_warn("%.1f%% of the samples (%" PRIu64 " of %" PRIu64 ") %s",
			100.0 * (double)count / (double)all, count, all, text);
		free(text);
	}
	free(advice->absent_path);
}
