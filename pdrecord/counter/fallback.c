#include "pdrecord/counter/fallback.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/record/timing.h"
#include "pdrecord/counter/refusal.h"
#include "pdrecord/event/trial_open.h"
#include "pdrecord/system/machine.h"
#include "pdrecord/system/tracefs.h"

enum { CLOCK_PERIOD_MIN = 10000, CLOCK_FREQUENCY_MAX = 1000000000 / CLOCK_PERIOD_MIN };

/* What an event can do without, with the first Linux to have it. */
enum feature {
	FEATURE_LOST = 1,	    /* 6.0 */
	FEATURE_BUILD_ID = 2,	    /* 5.12 */
	FEATURE_HW_INDEX = 4,	    /* 5.7 */
	FEATURE_KSYMBOL = 8,	    /* 5.1 */
	FEATURE_EXCLUDE_GUEST = 16, /* some PMUs cannot tell */
};

static unsigned features_of(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return (attr->read_format & PD_FORMAT_LOST ? FEATURE_LOST : 0U) |
	       (attr->build_id ? FEATURE_BUILD_ID : 0U) |
	       (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX ? FEATURE_HW_INDEX : 0U) |
	       (attr->ksymbol ? FEATURE_KSYMBOL : 0U) |
	       (attr->exclude_guest && !strchr(event->modifiers, 'H') ? FEATURE_EXCLUDE_GUEST : 0U);
}

static void toggle(struct perf_event_attr *attr, unsigned features)
{
	if (features & FEATURE_LOST)
		attr->read_format ^= PD_FORMAT_LOST;
	if (features & FEATURE_BUILD_ID)
		attr->build_id = !attr->build_id;
	if (features & FEATURE_HW_INDEX)
		attr->branch_sample_type ^= PERF_SAMPLE_BRANCH_HW_INDEX;
	if (features & FEATURE_KSYMBOL)
		attr->ksymbol = !attr->ksymbol;
	if (features & FEATURE_EXCLUDE_GUEST)
		attr->exclude_guest = !attr->exclude_guest;
}

/* The kernel's timers go no faster, yet each sample would claim the period that was asked for. */
static void limit_clock(struct perf_event_attr *attr, struct fallbacks *taken)
{
	if (!pd_is_clock(attr) || !attr->sample_period)
		return;
	if (attr->freq ? attr->sample_freq > CLOCK_FREQUENCY_MAX
		       : attr->sample_period < CLOCK_PERIOD_MIN) {
		attr->sample_period = attr->freq ? CLOCK_FREQUENCY_MAX : CLOCK_PERIOD_MIN;
		taken->slower_clock = true;
	}
}

/*
 * Two timers of one period keep in step.  One recording's samples could then all fall within the
 * other's readings, or just after them.  So each takes its own period, up to 2% longer.
 */
static void vary_clock(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (!event->rate_may_vary || !pd_is_clock(attr) || !attr->freq)
		return;

	uint64_t period = PD_SECOND / attr->sample_freq;

	attr->freq = 0;
	attr->sample_period = period + pd_clock_now() % (period / 50);
}

/* Only plain sampling of cycles means no more than "where does the time go?". */
static bool clock_will_do(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES &&
	       attr->sample_period && !attr->branch_sample_type;
}

static void become_clock(struct event *event)
{
	char *kept = event->modifiers;

	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	event->attr.precise_ip = 0;
	event->precise_max = false;
	free(event->base_name);
	event->base_name = pd_strdup("cpu-clock");
	for (const char *letter = event->modifiers; *letter; letter++)
		if (*letter != 'p' && *letter != 'P')
			*kept++ = *letter;
	*kept = '\0';
}

/* Change the event by one step, after perf_event_open(2) gave error.  False if none is left. */
static bool fall_back(struct event *event, int error, struct fallbacks *taken)
{
	struct perf_event_attr *attr = &event->attr;
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	if (refusal_is_permission(error) && !event->modes_given && !attr->exclude_kernel &&
	    !trial_has_kernel()) {
		attr->exclude_kernel = attr->exclude_hv = 1;
		strlcat(event->modifiers, "u", sizeof(event->modifiers));
		taken->user_only = true;
	} else if (refusal_is_permission(error) && attr->exclude_kernel &&
		   attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = 1; /* newer kernels want this said as well */
	} else if (error == ENOENT && generic && attr->config >> 32 && attr->sample_id_all) {
		attr->config &= UINT32_MAX; /* arm64 before Linux 6.6 goes by the CPU alone */
	} else if (refusal_is_unsupported(error) && clock_will_do(event)) {
		become_clock(event);
		taken->clock = true;
	} else {
		return false;
	}
	return true;
}

/* The feature to try without after that error, or 0. */
static unsigned suspect_of(const struct event *event, int error)
{
	unsigned features = features_of(event);

	if (error == EINVAL)
		return features & -features;
	return error == EOPNOTSUPP ? features & FEATURE_EXCLUDE_GUEST : 0;
}

/* An errno does not say which feature was refused, so try each again.  Gives those that fail. */
static unsigned take_back(struct event *event, unsigned dropped, open_fn *open, const void *where)
{
	for (unsigned feature = 1; feature <= dropped; feature *= 2) {
		if (!(dropped & feature))
			continue;
		toggle(&event->attr, feature);

		int fd = open(event, where);

		if (fd < 0) {
			toggle(&event->attr, feature);
		} else {
			close(fd);
			dropped &= ~feature;
		}
	}
	return dropped;
}

int fallback_open(struct event *event, open_fn *open, const void *where, struct fallbacks *taken)
{
	unsigned dropped = 0, suspect;
	int fd;

	do {
		limit_clock(&event->attr, taken);
		vary_clock(event);
		fd = open(event, where);
		suspect = suspect_of(event, -fd);
		dropped |= suspect;
		toggle(&event->attr, suspect);
	} while (fd < 0 && (suspect || fall_back(event, -fd, taken)));
	if (fd >= 0 && dropped) {
		close(fd);
		dropped = take_back(event, dropped, open, where);
		fd = open(event, where);
		taken->features |= dropped;
	}
	if (fd < 0)
		toggle(&event->attr, dropped);
	return fd;
}

static bool is_kernel_only(const struct event *event)
{
	uint64_t config = event->attr.config;

	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		       config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		       config == PERF_COUNT_SW_CGROUP_SWITCHES;
	return event->tracepoint && !tracefs_fires_in_user_code(event->tracepoint);
}

/* The events that cannot happen in the modes that are left to them, to be freed; or NULL. */
static char *name_silenced(const struct event_list *events)
{
	const char *names[2];
	size_t count = 0;

	for (const struct event *e = events->items; e < events->items + events->count; e++) {
		if (!e->attr.exclude_kernel || !is_kernel_only(e) ||
		    (count && strcmp(names[0], e->base_name) == 0))
			continue;
		if (count < PD_COUNT(names))
			names[count] = e->base_name;
		count++;
	}
	if (count > 2)
		return pd_format("%s and %zu more happen", names[0], count - 1);
	if (count == 2)
		return pd_format("%s and %s happen", names[0], names[1]);
	return count ? pd_format("%s happens", names[0]) : NULL;
}

static void report_user_only(const struct fallbacks *taken, const struct event_list *events,
			     const struct options *opt)
{
	char *silenced = name_silenced(events);
	long paranoid = machine_setting("perf_event_paranoid", 2);

	if (taken->user_only)
		pd_warn("%s user code only, as kernel.perf_event_paranoid is %ld%s%s%s; to see the "
			"kernel too, set it to 1 or run as root",
			opt->stat ? "counting" : "sampling", paranoid, silenced ? ", but " : "",
			silenced ? silenced : "",
			silenced ? " only in the kernel and will show nothing" : "");
	else if (silenced)
		pd_warn("%s only in the kernel, so :u will show nothing; leave out the u%s",
			silenced,
			trial_has_kernel()
			    ? ""
			    : ", and set kernel.perf_event_paranoid to 1 or run as root");
	free(silenced);
}

/* Only those whose lack a user may notice. */
static void report_features(unsigned lacking)
{
	static const struct {
		unsigned feature;
		const char *words;
	} costs[] = {
		{ FEATURE_KSYMBOL, "names for new BPF programs" },
		{ FEATURE_HW_INDEX, "hw_index with branches" },
		{ FEATURE_BUILD_ID,
		  "build-ids with new mappings; to report elsewhere, add pdinject -b" },
	};
	char text[256] = "";

	for (size_t n = 0; n < PD_COUNT(costs); n++) {
		if (lacking & costs[n].feature) {
			strlcat(text, *text ? ", nor " : "", sizeof(text));
			strlcat(text, costs[n].words, sizeof(text));
		}
	}
	if (*text)
		pd_warn("this kernel is too old to give %s", text);
}

void fallbacks_report(const struct fallbacks *taken, const struct event_list *events,
		      const struct options *opt)
{
	report_features(taken->features);
	if (taken->clock)
		pd_warn("this machine cannot sample cycles; using cpu-clock instead");
	if (taken->slower_clock)
		pd_warn("sampling every %d ns: the kernel's clocks take samples no more often",
			CLOCK_PERIOD_MIN);
	report_user_only(taken, events, opt);
}
