/* The layouts of the header features, for converting them and for checking them. */
#include "common/record/feature.h"

#include "common/record/walk.h"

static const char *const layouts[] = {
	[PD_FEATURE_TRACING_DATA] = "", /* it states its own byte order */
	[PD_FEATURE_HOSTNAME] = "s",
	[PD_FEATURE_OSRELEASE] = "s",
	[PD_FEATURE_VERSION] = "s",
	[PD_FEATURE_ARCH] = "s",
	[PD_FEATURE_NRCPUS] = "44",
	[PD_FEATURE_CPUDESC] = "s",
	[PD_FEATURE_CPUID] = "s",
	[PD_FEATURE_TOTAL_MEM] = "8",
	[PD_FEATURE_CMDLINE] = "4(s)",
	[PD_FEATURE_CPU_TOPOLOGY] = "4(s)4(s)",
	[PD_FEATURE_NUMA_TOPOLOGY] = "4(488s)",
	[PD_FEATURE_BRANCH_STACK] = "",
	[PD_FEATURE_PMU_MAPPINGS] = "4(4s)",
	[PD_FEATURE_GROUP_DESC] = "4(s44)",
	[PD_FEATURE_AUXTRACE] = "8(88)",
	[PD_FEATURE_STAT] = "",
	[PD_FEATURE_CACHE] = "44(4444sss)",
	[PD_FEATURE_SAMPLE_TIME] = "88",
	[PD_FEATURE_MEM_TOPOLOGY] = "888*",
	[PD_FEATURE_CLOCKID] = "8",
	[PD_FEATURE_DIR_FORMAT] = "8",
	[PD_FEATURE_BPF_BTF] = "4(4s)",
	[PD_FEATURE_COMPRESSED] = "44444",
	[PD_FEATURE_CPU_PMU_CAPS] = "4(ss)",
	[PD_FEATURE_CLOCK_DATA] = "4488",
	[PD_FEATURE_HYBRID_TOPOLOGY] = "4(ss)",
	[PD_FEATURE_PMU_CAPS] = "4(4(ss)s)",
	[33] = "44", /* e_machine and e_flags */
	[34] = "4",  /* the cache line size */
};

static void walk_event_desc(struct pd_walk *w)
{
	uint64_t count = pd_walk_field(w, 4), attr_size = pd_walk_field(w, 4);

	for (; count && !w->c.overrun; count--) {
		pd_walk_attr(w, attr_size);

		uint64_t nr_ids = pd_walk_field(w, 4);

		for (pd_walk(w, "s"); nr_ids && !w->c.overrun; nr_ids--)
			pd_walk_field(w, 8);
	}
}

static void walk_bpf_programs(struct pd_walk *w)
{
	for (uint64_t count = pd_walk_field(w, 4); count && !w->c.overrun; count--) {
		uint64_t info_size = pd_walk_field(w, 4), data_size = pd_walk_field(w, 4);

		pd_walk_field(w, 8);
		pd_take(&w->c, info_size + data_size, 1);
	}
}

static bool walk_feature(struct pd_walk *w, uint64_t id)
{
	if (id == PD_FEATURE_EVENT_DESC)
		walk_event_desc(w);
	else if (id == PD_FEATURE_BPF_PROG_INFO)
		walk_bpf_programs(w);
	else if (id < PD_COUNT(layouts) && layouts[id])
		pd_walk(w, layouts[id]);
	else
		return false;
	return true;
}

bool pd_swap_feature(uint64_t id, void *payload, size_t size, uint32_t nr_cpus)
{
	struct pd_walk w = { .c = pd_cursor_of(payload, size), .swap = true };

	if (!walk_feature(&w, id))
		return size == 0;
	if (id == PD_FEATURE_CPU_TOPOLOGY) { /* its later parts came with later versions */
		for (uint32_t n = 0; n < nr_cpus && !w.c.overrun; n++)
			pd_walk(&w, "44");
		for (pd_walk(&w, "4(s)"); !w.c.overrun;)
			pd_walk_field(&w, 4);
	}
	return true;
}

/* Whether a feature in host order has all the fields of its layout. */
static bool parses(uint64_t id, const void *payload, size_t size)
{
	struct pd_walk w = { .c = pd_cursor_of(payload, size) };

	return walk_feature(&w, id) && !w.c.overrun;
}

static void put_tracing_data(struct pd_buffer *b, const void *payload, size_t size)
{
	size_t start = pd_record_begin(b, PD_RECORD_TRACING_DATA, 0), padding = -size % 8;

	pd_put32(b, (uint32_t)(size + padding));
	pd_put32(b, 0);
	pd_record_end(b, start);
	pd_put(b, payload, size);
	pd_put_zeros(b, padding);
}

/* Whether perf can take it as a FEATURE record: any other is fatal to it in a pipe. */
static bool is_portable(uint32_t id, const void *payload, size_t size)
{
	return id > PD_FEATURE_BUILD_ID && id < PD_FEATURE_PORTABLE && id != PD_FEATURE_AUXTRACE &&
	       id != PD_FEATURE_DIR_FORMAT && size <= PD_RECORD_MAX - 16 &&
	       parses(id, payload, size);
}

void pd_put_feature(struct pd_buffer *b, uint32_t id, const void *payload, size_t size)
{
	if (id == PD_FEATURE_TRACING_DATA) {
		put_tracing_data(b, payload, size);
	} else if (is_portable(id, payload, size)) {
		size_t start = pd_record_begin(b, PD_RECORD_FEATURE, 0);

		pd_put64(b, id);
		pd_put(b, payload, size); /* perf would take padding for more of the feature */
		pd_record_end(b, start);
	} else {
		pd_put_pieces(b, PD_UPDATE_FEATURE, id, payload, size);
	}
}
