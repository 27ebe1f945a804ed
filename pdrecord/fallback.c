#include "pdrecord/fallback.h"

#include <errno.h>
#include <stdlib.h>

#include "pdrecord/machine.h"
#include "pdrecord/probe.h"
#include "pdrecord/refusal.h"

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

bool fall_back(struct event *event, int error, struct fallbacks *taken)
{
	struct perf_event_attr *attr = &event->attr;
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	if (refusal_is_permission(error) && !event->modes_given && !attr->exclude_kernel &&
	    !probe_has_kernel()) {
		attr->exclude_kernel = attr->exclude_hv = 1;
		strlcat(event->modifiers, "u", sizeof(event->modifiers));
		taken->user_only = true;
	} else if (refusal_is_permission(error) && attr->exclude_kernel &&
		   attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = 1; /* newer kernels want this said as well */
	} else if (error == EINVAL && (attr->read_format & PD_FORMAT_LOST)) { /* before Linux 6.0 */
		attr->read_format &= ~(uint64_t)PD_FORMAT_LOST;
	} else if (error == EINVAL && attr->build_id) { /* before Linux 5.12 */
		attr->build_id = 0;
	} else if (error == EINVAL && attr->ksymbol) { /* before Linux 5.1 */
		attr->ksymbol = 0;
	} else if (error == EINVAL && attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) {
		attr->branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX; /* 5.7 */
	} else if ((error == EINVAL || error == EOPNOTSUPP) && attr->exclude_guest &&
		   !strchr(event->modifiers, 'H')) { /* some PMUs cannot tell */
		attr->exclude_guest = 0;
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

void fallbacks_report(const struct fallbacks *taken, bool counting)
{
	if (taken->clock)
		pd_warn("this machine cannot sample cycles; using cpu-clock instead");
	if (taken->user_only)
		pd_warn("%s user code only, as kernel.perf_event_paranoid is %ld; to see the "
			"kernel too, set it to 1 or run as root",
			counting ? "counting" : "sampling",
			machine_setting("perf_event_paranoid", 2));
}
