/* What a stream says first: its events, and the machine that it comes from. */
#include "pdrecord/describe/describe.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "common/record/meta.h"
#include "pdrecord/runtimes.h"
#include "pdrecord/system/tracefs.h"

/* Where each architecture names its processor in /proc/cpuinfo. */
static const char *const description_keys[] = { "model name", "cpu", "cpu model", "uarch",
						"Processor" };

/* Fields that, joined by commas, identify a processor as perf does. */
static const struct cpuid_source {
	const char *path, *keys[5];
} cpuid_sources[] = {
	{ "/proc/cpuinfo", { "vendor_id", "cpu family", "model", "stepping" } }, /* x86 */
	{ "/proc/sysinfo", { "Manufacturer", "Type" } },			 /* s390 */
};

static char *cpu_description(void)
{
	char *text = NULL;

	for (size_t i = 0; !text && i < PD_COUNT(description_keys); i++)
		text = machine_field("/proc/cpuinfo", description_keys[i]);
	return text;
}

static char *join_fields(const struct cpuid_source *source)
{
	char *joined = machine_field(source->path, source->keys[0]);

	for (const char *const *key = source->keys + 1; joined && *key; key++) {
		char *before = joined, *value = machine_field(source->path, *key);

		joined = value ? pd_format("%s,%s", before, value) : NULL;
		free(before);
		free(value);
	}
	return joined;
}

static char *cpu_id(void)
{
	char *id = machine_line("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");

	for (size_t i = 0; !id && i < PD_COUNT(cpuid_sources); i++)
		id = join_fields(&cpuid_sources[i]);
	return id;
}

/* Append payload as a feature, and free it. */
static void put_feature(struct pd_buffer *b, uint32_t id, struct pd_buffer payload)
{
	if (payload.size)
		pd_put_feature(b, id, payload.data, payload.size);
	free(payload.data);
}

/* As pd_str() reads it. */
static void put_string(struct pd_buffer *b, const char *text)
{
	pd_put32(b, (uint32_t)(strlen(text) / 8 * 8 + 8));
	pd_put_cstr(b, text);
}

static struct pd_buffer text_payload(const char *text)
{
	struct pd_buffer payload = { 0 };

	if (text)
		put_string(&payload, text);
	return payload;
}

static struct pd_buffer cpus_payload(const struct id_set *online)
{
	struct pd_buffer payload = { 0 };
	long present = sysconf(_SC_NPROCESSORS_CONF), last = online->items[online->count - 1];

	pd_put32(&payload, (uint32_t)(present > last ? present : last + 1));
	pd_put32(&payload, (uint32_t)online->count);
	return payload;
}

static struct pd_buffer memory_payload(void)
{
	struct pd_buffer payload = { 0 };

	pd_put64(&payload, (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / 1024);
	return payload;
}

static struct pd_buffer cmdline_payload(char *const argv[])
{
	struct pd_buffer payload = { 0 };
	uint32_t count = 0;

	while (argv[count])
		count++;
	pd_put32(&payload, count);
	for (uint32_t i = 0; i < count; i++)
		put_string(&payload, argv[i]);
	return payload;
}

static struct pd_buffer events_payload(const struct event_list *events)
{
	struct pd_buffer payload = { 0 };

	pd_put32(&payload, (uint32_t)events->count);
	pd_put32(&payload, ATTR_SIZE);
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->items[i];
		char *name = event_name(event);

		pd_put(&payload, &event->attr, ATTR_SIZE);
		pd_put32(&payload, (uint32_t)event->ids.count);
		put_string(&payload, name);
		pd_put(&payload, event->ids.items, event->ids.count * sizeof(uint64_t));
		free(name);
	}
	return payload;
}

/* One instant on the samples' clock and on the wall, so that readers can give times of day. */
static void put_clock(struct pd_buffer *b, int clock)
{
	uint64_t wall = pd_clock_read(CLOCK_REALTIME), now = pd_clock_read(clock);
	struct timespec resolution = { 0 };
	struct pd_buffer step = { 0 }, instant = { 0 };

	clock_getres(clock, &resolution);
	pd_put64(&step, pd_nanoseconds_of(resolution));
	put_feature(b, PD_FEATURE_CLOCKID, step);
	pd_put32(&instant, 1); /* the version */
	pd_put32(&instant, (uint32_t)clock);
	pd_put64(&instant, wall);
	pd_put64(&instant, now);
	put_feature(b, PD_FEATURE_CLOCK_DATA, instant);
}

static void put_tracing_data(struct pd_buffer *b, const struct event_list *events)
{
	struct names tracepoints = { 0 };

	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].tracepoint)
			*PD_PUSH(tracepoints) = pd_strdup(events->items[i].tracepoint);
	tracefs_put(b, &tracepoints);
	names_free(&tracepoints);
}

/* Put the number of items in the place that was kept for it; with none, there is no payload. */
static struct pd_buffer counted(struct pd_buffer payload, uint32_t count)
{
	memcpy(payload.data, &count, sizeof(count));
	payload.size = count ? payload.size : 0;
	return payload;
}

static struct pd_buffer groups_payload(const struct event_list *events)
{
	struct pd_buffer payload = { 0 };
	uint32_t count = 0;

	pd_put32(&payload, 0);
	for (size_t i = 0, end; i < events->count; i = end) {
		const char *name = events->items[i].group_name;

		end = event_list_group_end(events, i);
		if (end - i == 1)
			continue;
		put_string(&payload, name ? name : "{anon_group}");
		pd_put32(&payload, (uint32_t)i);
		pd_put32(&payload, (uint32_t)(end - i));
		count++;
	}
	return counted(payload, count);
}

static struct pd_buffer pmus_payload(const struct pmus *pmus)
{
	struct pd_buffer payload = { 0 };

	pd_put32(&payload, 0);
	for (size_t i = 0; i < pmus->all.count; i++) {
		pd_put32(&payload, pmus->all.items[i].type);
		put_string(&payload, pmus->all.items[i].name);
	}
	return counted(payload, (uint32_t)pmus->all.count);
}

static struct pd_buffer core_types_payload(const struct pmus *pmus)
{
	struct pd_buffer payload = { 0 };

	pd_put32(&payload, 0);
	for (size_t n = 0; n < pmus->core_types; n++) {
		char *cpus = pmu_cpu_list(pmus_core(pmus, n));

		put_string(&payload, pmus_core(pmus, n)->name);
		put_string(&payload, cpus ? cpus : "");
		free(cpus);
	}
	return counted(payload, (uint32_t)pmus->core_types);
}

static size_t begin_update(struct pd_buffer *b, const struct event *event, uint64_t kind)
{
	size_t start = pd_record_begin(b, PD_RECORD_EVENT_UPDATE, 0);

	pd_put64(b, kind);
	pd_put64(b, event->ids.items[0]);
	return start;
}

/* `perf stat report` reads no features from a pipe, so the name comes this way too. */
static void put_labels(struct pd_buffer *b, const struct event *event)
{
	char *name = event_name(event);

	pd_put_event_name(b, event->ids.items[0], name);
	free(name);
	if (event->unit) {
		size_t start = begin_update(b, event, PD_UPDATE_UNIT);

		pd_put_cstr(b, event->unit);
		pd_record_end(b, start);
	}
	if (event->scale != 0) {
		size_t start = begin_update(b, event, PD_UPDATE_SCALE);

		pd_put(b, &event->scale, sizeof(event->scale));
		pd_record_end(b, start);
	}
}

/* Readers take this feature to mean that branches are what should be counted. */
static bool has_branches(const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].attr.branch_sample_type &&
		    events->items[i].call_graph.kind != CALL_GRAPH_LBR)
			return true;
	return false;
}

static void put_attrs(struct pd_buffer *b, const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->items[i];

		pd_put_attr(b, &event->attr, ATTR_SIZE, event->ids.items, event->ids.count);
	}
}

void header_declare(struct pd_meta *meta, const struct event_list *all)
{
	struct pd_buffer attrs = { 0 };

	put_attrs(&attrs, all);
	for (size_t at = 0; at < attrs.size;) {
		struct pd_record rec = pd_record_at(attrs.data + at);

		pd_meta_update(meta, &rec);
		at += rec.size;
	}
	free(attrs.data);
}

void synthesized_record_end(struct pd_buffer *b, size_t start, const struct event *first)
{
	pd_put_zeros(b, pd_layout_of(&first->attr).trailer);
	pd_record_end(b, start);
}

/* So that no later stage advises a flag that was given. */
static void put_runtimes(struct pd_buffer *b, unsigned set)
{
	size_t start = pd_private_begin(b, &(struct pd_private){ .kind = PD_PRIVATE_RUNTIMES });

	for (size_t n = 0; n < RUNTIMES; n++)
		if (set >> n & 1)
			pd_put(b, runtimes[n]->dso, strlen(runtimes[n]->dso) + 1);
	pd_private_end(b, start);
}

void header_put(struct pd_buffer *b, const struct options *opt, const struct event_list *all,
		const struct target *target, const struct pmus *pmus)
{
	const struct event_list declared = event_list_declared(all), *events = &declared;
	char *description = cpu_description(), *id = cpu_id();
	struct utsname host = { 0 };

	put_attrs(b, events);
	uname(&host);
	put_feature(b, PD_FEATURE_HOSTNAME, text_payload(host.nodename));
	put_feature(b, PD_FEATURE_OSRELEASE, text_payload(host.release));
	put_feature(b, PD_FEATURE_VERSION, text_payload("pd " PD_VERSION));
	put_feature(b, PD_FEATURE_ARCH, text_payload(host.machine));
	put_feature(b, PD_FEATURE_NRCPUS, cpus_payload(&target->online));
	put_feature(b, PD_FEATURE_CPUDESC, text_payload(description));
	put_feature(b, PD_FEATURE_CPUID, text_payload(id));
	put_feature(b, PD_FEATURE_TOTAL_MEM, memory_payload());
	put_feature(b, PD_FEATURE_CMDLINE, cmdline_payload(opt->argv));
	put_feature(b, PD_FEATURE_EVENT_DESC, events_payload(events));
	if (has_branches(events))
		pd_put_feature(b, PD_FEATURE_BRANCH_STACK, "", 0);
	put_feature(b, PD_FEATURE_PMU_MAPPINGS, pmus_payload(pmus));
	put_feature(b, PD_FEATURE_GROUP_DESC, groups_payload(events));
	if (opt->stat)
		pd_put_feature(b, PD_FEATURE_STAT, "", 0);
	if (opt->use_clock)
		put_clock(b, opt->clock);
	put_feature(b, PD_FEATURE_HYBRID_TOPOLOGY, core_types_payload(pmus));
	put_tracing_data(b, events);
	for (size_t i = 0; opt->stat && !opt->dry_run && i < events->count; i++)
		put_labels(b, &events->items[i]);
	if (opt->runtimes && !opt->dry_run)
		put_runtimes(b, opt->runtimes);
	free(description);
	free(id);
}
