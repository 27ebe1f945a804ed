#include "pdhist/count/plan.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/event_name.h"
#include "pdhist/count/off_cpu.h"
#include "pdhist/frame/callchain.h"
#include "pdhist/frame/fields.h"

struct capabilities {
	uint64_t fields;
	bool stacks, branches, tracepoints;
	const struct pd_event *waits;
};

static struct capabilities capabilities_of(const struct pd_meta *meta)
{
	struct capabilities capabilities = { 0 };

	for (size_t n = 0; n < meta->events.count; n++) {
		const struct perf_event_attr *attr = &meta->events.items[n]->attr;

		capabilities.fields |= attr->sample_type;
		capabilities.stacks |= callchains_recorded(meta->events.items[n]) ||
				       off_cpu_is_packed(meta, meta->events.items[n]);
		capabilities.branches |=
		    attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
		    !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
		if (pd_event_timing(meta, meta->events.items[n]) == PD_TIMING_WAIT)
			capabilities.waits = meta->events.items[n];
		capabilities.tracepoints |=
		    attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW;
	}
	return capabilities;
}

/* The option, if any, that cannot do without call chains. */
static const char *needs_stacks(const struct options *opt, uint32_t keys)
{
	return opt->stacks == CHOICE_YES     ? "-g"
	       : opt->children == CHOICE_YES ? "--children"
	       : opt->wakers		     ? "--wakers"
	       : filter_stack_flag(&opt->filter) && opt->inlines != CHOICE_YES
		   ? filter_stack_flag(&opt->filter)
	       : keys & KEY(PARENT) ? "the key parent"
				    : NULL;
}

static bool counts_branches(const struct options *opt, const struct capabilities *capabilities,
			    const struct keys *earlier)
{
	const struct keys *keys = earlier->count ? earlier : &opt->keys;

	if (opt->branches == CHOICE_YES || keys->mask & KEYS_BRANCH)
		return true;
	return opt->branches == CHOICE_AUTO && capabilities->branches && !keys->count &&
	       opt->inlines != CHOICE_YES && opt->series != PD_HIST_SAMPLES &&
	       !opt->filter.parent_text && !needs_stacks(opt, filter_keys(&opt->filter));
}

static struct keys usual_keys(const struct options *opt, const struct capabilities *capabilities,
			      bool branches)
{
	if (branches)
		return keys_parse("comm,dso_from,symbol_from,dso_to,symbol_to");

	struct keys keys = options_usual_keys(opt);

	if (opt->series == PD_HIST_SAMPLES && capabilities->tracepoints)
		keys_add(&keys, PD_KEY_TRACE);
	return keys;
}

/* Stacks are not imputed under --samples, where a row is one particular wait. */
static void plan_waits(struct plan *plan, const struct pd_meta *meta, const struct options *opt,
		       const struct capabilities *capabilities, uint32_t keys)
{
	const char *flag = opt->wakers ? "--wakers" : keys & KEY(WAKER) ? "the key waker" : NULL;

	plan->waits = capabilities->waits;
	plan->wakeups = capabilities->waits ? pd_meta_event_by_id(meta, PD_WAKER_ID) : NULL;
	if (flag && !plan->wakeups)
		pd_fail("%s: %s", flag,
			pd_meta_event_by_id(meta, PD_WAKER_ID)
			    ? "the recording has no waits yet; put pdinject -s before pdhist"
			    : "the recording has no wakers; record again with --off-cpu --wakers");
	if (flag)
		plan->steps |= STEP_WAKERS;
	if (pd_meta_event_by_id(meta, PD_BLOCKED_ID) && opt->series != PD_HIST_SAMPLES)
		plan->steps |= STEP_IMPUTE_STACKS;
}

struct missing_stages plan_missing_stages(const struct pd_meta *meta)
{
	struct missing_stages missing = { 0 };
	unsigned timings = 0;

	for (size_t n = 0; n < meta->events.count; n++) {
		const struct pd_event *event = meta->events.items[n];
		char *name = pd_event_name(meta, event);

		timings |= 1U << pd_event_timing(meta, event);
		missing.calls |= strstr(name, PD_SYSTEM_RETURN) || strstr(name, PD_RETURN_SUFFIX);
		missing.waits |= event->attr.context_switch;
		free(name);
	}
	missing.calls &= !(timings & 1U << PD_TIMING_CALL);
	missing.waits &= !(timings & 1U << PD_TIMING_WAIT);
	return missing;
}

static void require_durations(const struct pd_meta *meta, const char *flag)
{
	struct missing_stages missing = plan_missing_stages(meta);

	for (size_t n = 0; n < meta->events.count; n++)
		if (pd_is_duration(pd_event_timing(meta, meta->events.items[n])))
			return;
	pd_fail(
	    "%s: %s", flag,
	    missing.calls
		? "the entries and returns are not paired yet; put pdinject --calls before pdhist"
	    : missing.waits
		? "the recording has no waits yet; put pdinject -s before pdhist"
		: "no event's period is a duration; record with --calls or --syscalls for "
		  "pdinject --calls, or with --off-cpu for pdinject -s");
}

struct plan plan_for(const struct pd_meta *meta, const struct options *opt,
		     const struct keys *earlier)
{
	const struct capabilities capabilities = capabilities_of(meta);
	bool branches = counts_branches(opt, &capabilities, earlier);
	struct keys usual = earlier->count ? *earlier : usual_keys(opt, &capabilities, branches);
	struct plan plan = { .shown = options_shown_keys(opt, &usual), .flags = opt->series };
	uint32_t asked = opt->keys.mask | filter_keys(&opt->filter), all = asked | plan.shown.mask;

	if (branches && !capabilities.branches)
		pd_fail("the samples carry no branches; record again with -b, on a machine that "
			"has the hardware");
	if (needs_stacks(opt, all) && branches)
		pd_misuse("%s cannot be combined with counting branches", needs_stacks(opt, all));
	if (needs_stacks(opt, all) && !capabilities.stacks)
		pd_fail("%s: the samples carry no call chains; record again with -g or "
			"--call-graph dwarf",
			needs_stacks(opt, all));
	if (asked & KEY(TRACE) && !capabilities.tracepoints)
		pd_fail("the key trace: no event is a tracepoint; record one, as with -e "
			"sched:sched_switch");
	if ((opt->interval || opt->filter.times.flag) && !(capabilities.fields & PERF_SAMPLE_TIME))
		pd_fail("%s: the samples carry no times; record again with them",
			opt->interval ? "--interval" : "--time");
	if (opt->mem_mode && !(capabilities.fields & PERF_SAMPLE_WEIGHT_TYPE))
		pd_fail(
		    "--mem-mode: the samples carry no latency; use perf mem record, or Arm SPE");
	if (options_duration_flag(opt))
		require_durations(meta, options_duration_flag(opt));
	keys_check(asked, capabilities.fields);
	for (enum pd_key key = PD_KEY_FIELD1; key <= PD_KEY_FIELD3; key++)
		if (asked & 1U << key)
			fields_check(meta, "the key " PD_FIELD_PREFIX, pd_key_field(key), false);
	if (opt->weight)
		fields_check(meta, "--weight ", opt->weight, true);

	if (branches)
		plan.flags |= PD_HIST_BRANCHES;
	else if (all & KEY(PARENT) || filter_stack_flag(&opt->filter) ||
		 ((capabilities.stacks || opt->inlines == CHOICE_YES) && opt->stacks != CHOICE_NO))
		plan.flags |= PD_HIST_STACKS | (opt->children == CHOICE_YES ? PD_HIST_CHILDREN : 0);
	plan.flags |= opt->latency == CHOICE_YES ? PD_HIST_LATENCY : 0;
	plan.flags |= filter_stack_flag(&opt->filter) && opt->inlines != CHOICE_YES
			  ? HIST_INLINES_FOR_FILTER
			  : 0;
	plan.steps = (opt->filter.min_period ? STEP_MIN_PERIOD : 0) |
		     (opt->filter.times.flag ? STEP_TIME_FILTER : 0) |
		     (opt->mem_mode || opt->weight ? STEP_WEIGHTS : 0) |
		     (getenv("PD_NO_SHORTCUTS") ? STEP_NO_SHORTCUTS : 0) |
		     ((opt->inlines == CHOICE_YES && plan.flags & PD_HIST_STACKS) ||
			      plan.flags & HIST_INLINES_FOR_FILTER
			  ? STEP_INLINES
			  : 0);
	plan_waits(&plan, meta, opt, &capabilities, all);
	if (opt->detail) {
		plan.flags |= PD_HIST_DETAIL;
		all |= KEYS_THREAD | KEY(SYMBOL) | KEY(ADDR) | KEY(SRCLINE);
	}
	all &= ~(KEY(PARENT) | KEY(HOST));
	for (size_t n = 0; n < plan.shown.count; n++)
		if (all & 1U << plan.shown.list[n])
			keys_add(&plan.counted, plan.shown.list[n]);
	for (; all; all &= all - 1)
		keys_add(&plan.counted, (enum pd_key)__builtin_ctz(all));
	if (branches && filter_keys(&opt->filter) & (KEY(DSO) | KEY(SYMBOL)))
		keys_add(&plan.counted, PD_KEY_DSO_FROM); /* a branch passes if either end does */
	return plan;
}
