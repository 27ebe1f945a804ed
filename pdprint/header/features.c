/* A parser for each of the header's features, which turns it into names and values. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "pdprint/base/text.h"
#include "pdprint/header/header.h"

/* The state of parsing one feature. */
struct feature_parser {
	const struct feature_sink *sink;
	const char *name; /* of its first or only fact */
	struct pd_cursor c;
	struct pd_buffer value;
};

#define EACH_ITEM(r, count) for (uint64_t left = (count); left && !(r)->c.overrun; left--)

/* Emit the value that has been gathered, unless the feature was cut short. */
static void emit(struct feature_parser *r, const char *name)
{
	if (r->value.size && !r->c.overrun)
		r->sink->emit(r->sink->context, name, text_end(&r->value));
	r->value.size = 0;
}

static void separate(struct feature_parser *r, const char *separator)
{
	put_text(&r->value, r->value.size ? separator : "");
}

static void read_string(struct feature_parser *r)
{
	put_text(&r->value, pd_str(&r->c));
}

static void read_number(struct feature_parser *r)
{
	put_unsigned(&r->value, pd_u64(&r->c));
}

static void read_size(struct feature_parser *r)
{
	put_format(&r->value, "%zu bytes", pd_left(&r->c));
}

static void read_mark(struct feature_parser *r)
{
	put_text(&r->value, "yes");
}

static void read_cpus(struct feature_parser *r)
{
	uint32_t available = pd_u32(&r->c);

	put_unsigned(&r->value, pd_u32(&r->c));
	emit(r, "nrcpus online");
	put_unsigned(&r->value, available);
}

static void read_memory(struct feature_parser *r)
{
	put_format(&r->value, "%" PRIu64 " kB", pd_u64(&r->c));
}

static void read_words(struct feature_parser *r)
{
	EACH_ITEM (r, pd_u32(&r->c)) {
		separate(r, " ");
		read_string(r);
	}
}

static void read_event_names(struct feature_parser *r)
{
	uint32_t count = pd_u32(&r->c), attr_size = pd_u32(&r->c);

	EACH_ITEM (r, count) {
		pd_take(&r->c, attr_size, 1);

		uint32_t ids = pd_u32(&r->c);

		separate(r, ", ");
		read_string(r);
		pd_take(&r->c, ids, sizeof(uint64_t));
	}
}

static void read_siblings(struct feature_parser *r, const char *name)
{
	EACH_ITEM (r, pd_u32(&r->c)) {
		read_string(r);
		emit(r, name);
	}
}

/* Each part after the first two was added by a later perf. */
static void read_topology(struct feature_parser *r)
{
	struct pd_cursor nrcpus = pd_feature(r->sink->meta, PD_FEATURE_NRCPUS);
	uint32_t count = pd_u32(&nrcpus);
	const unsigned char *cores = NULL, *dies = NULL;

	read_siblings(r, "sibling sockets");
	read_siblings(r, "sibling threads");
	if (count && pd_left(&r->c) / 8 >= count)
		cores = pd_take(&r->c, count, 8);
	if (cores && pd_left(&r->c) / 4 > count) {
		read_siblings(r, "sibling dies");
		dies = pd_take(&r->c, count, 4);
	}
	for (size_t cpu = 0; cores && cpu < count; cpu++) {
		put_format(&r->value, "%zu: core %d, socket %d", cpu,
			   (int32_t)pd_load32(cores + 8 * cpu),
			   (int32_t)pd_load32(cores + 8 * cpu + 4));
		if (dies)
			put_format(&r->value, ", die %d", (int32_t)pd_load32(dies + 4 * cpu));
		emit(r, r->name);
	}
}

static void read_numa(struct feature_parser *r)
{
	EACH_ITEM (r, pd_u32(&r->c)) {
		put_format(&r->value, "%u: ", pd_u32(&r->c));
		read_memory(r);
		put_text(&r->value, " in all, ");
		read_memory(r);
		put_format(&r->value, " free, cpus %s", pd_str(&r->c));
		emit(r, r->name);
	}
}

static void read_pmus(struct feature_parser *r)
{
	EACH_ITEM (r, pd_u32(&r->c)) {
		uint32_t type = pd_u32(&r->c);

		separate(r, ", ");
		put_format(&r->value, "%s = %u", pd_str(&r->c), type);
	}
}

static void read_groups(struct feature_parser *r)
{
	EACH_ITEM (r, pd_u32(&r->c)) {
		const char *name = pd_str(&r->c);
		uint32_t leader = pd_u32(&r->c), members = pd_u32(&r->c);

		separate(r, ", ");
		put_format(&r->value, "%s of %u events from number %u", name, members, leader);
	}
}

static void read_caches(struct feature_parser *r)
{
	pd_u32(&r->c); /* the version */
	EACH_ITEM (r, pd_u32(&r->c)) {
		uint32_t level = pd_u32(&r->c), line = pd_u32(&r->c);
		uint32_t sets = pd_u32(&r->c), ways = pd_u32(&r->c);
		const char *type = pd_str(&r->c), *size = pd_str(&r->c), *cpus = pd_str(&r->c);

		put_format(&r->value, "L%u %s %s [%s], %u sets, %u ways, %u-byte lines", level,
			   type, size, cpus, sets, ways, line);
		emit(r, r->name);
	}
}

static void read_times(struct feature_parser *r)
{
	uint64_t first = pd_u64(&r->c), last = pd_u64(&r->c);

	put_seconds(&r->value, first);
	emit(r, "time of first sample");
	put_seconds(&r->value, last);
	emit(r, "time of last sample");
	put_format(&r->value, "%.3f ms", last > first ? (double)(last - first) / 1e6 : 0);
}

static void read_memory_nodes(struct feature_parser *r)
{
	pd_u64(&r->c); /* the version */

	uint64_t block = pd_u64(&r->c);

	EACH_ITEM (r, pd_u64(&r->c)) {
		uint64_t node = pd_u64(&r->c), blocks = 0;

		pd_u64(&r->c); /* the bitmap's size, which the next word repeats */

		uint64_t bits = pd_u64(&r->c);

		for (uint64_t bit = 0; bit < bits && !r->c.overrun; bit += 64)
			blocks += (uint64_t)__builtin_popcountll(pd_u64(&r->c));
		put_format(&r->value, "%" PRIu64 ": %" PRIu64 " blocks of %" PRIu64 " kB", node,
			   blocks, block / 1024);
		emit(r, r->name);
	}
}

static void read_bpf_programs(struct feature_parser *r)
{
	enum { NAME_OFFSET = 64, NAME_SIZE = 16 }; /* in struct bpf_prog_info */

	EACH_ITEM (r, pd_u32(&r->c)) {
		uint32_t info_size = pd_u32(&r->c), data_size = pd_u32(&r->c);

		pd_u64(&r->c); /* which arrays the data has */

		const char *info = pd_take(&r->c, info_size, 1);

		pd_take(&r->c, data_size, 1);
		if (info && info_size >= NAME_OFFSET + NAME_SIZE)
			put_format(&r->value, "id %u, type %u, name %.*s", pd_load32(info + 4),
				   pd_load32(info), NAME_SIZE, info + NAME_OFFSET);
		emit(r, r->name);
	}
}

static void read_btf(struct feature_parser *r)
{
	EACH_ITEM (r, pd_u32(&r->c)) {
		uint32_t id = pd_u32(&r->c), size = pd_u32(&r->c);

		pd_take(&r->c, size, 1);
		put_format(&r->value, "id %u, %u bytes", id, size);
		emit(r, r->name);
	}
}

static void read_compression(struct feature_parser *r)
{
	pd_u32(&r->c); /* the version */

	uint32_t method = pd_u32(&r->c), level = pd_u32(&r->c), ratio = pd_u32(&r->c);

	put_format(&r->value, "%s, level = %u, ratio = %u", method == 1 ? "Zstd" : "unknown", level,
		   ratio);
}

static void read_caps(struct feature_parser *r)
{
	EACH_ITEM (r, pd_u32(&r->c)) {
		separate(r, ", ");
		read_string(r);
		put_char(&r->value, '=');
		read_string(r);
	}
}

static void read_pmu_caps(struct feature_parser *r)
{
	EACH_ITEM (r, pd_u32(&r->c)) {
		read_caps(r);
		put_format(&r->value, " (%s)", pd_str(&r->c));
		emit(r, r->name);
	}
}

static void read_clock(struct feature_parser *r)
{
	pd_u32(&r->c); /* the version */

	uint32_t clock = pd_u32(&r->c);
	uint64_t wall = pd_u64(&r->c), then = pd_u64(&r->c);
	time_t seconds = (time_t)(wall / 1000000000);
	struct tm utc;
	char date[64];

	if (!wall || !gmtime_r(&seconds, &utc) || !strftime(date, sizeof(date), "%F %T UTC", &utc))
		return;
	put_format(&r->value, "%s = ", date);
	put_seconds(&r->value, then);
	put_format(&r->value, " on clock %u", clock);
}

static void read_core_types(struct feature_parser *r)
{
	EACH_ITEM (r, pd_u32(&r->c)) {
		read_string(r);
		put_format(&r->value, ": cpus %s", pd_str(&r->c));
		emit(r, r->name);
	}
}

#define FEATURE(id, ...) [PD_FEATURE_##id] = { #id, __VA_ARGS__ }

static const struct feature {
	const char *id, *name;
	void (*read)(struct feature_parser *r);
	bool brief; /* shown even without `all` */
} features[PD_FEATURE_PORTABLE] = {
	FEATURE(TRACING_DATA, "tracing data", read_size, false),
	FEATURE(BUILD_ID, "build-ids", read_size, false),
	FEATURE(HOSTNAME, "hostname", read_string, true),
	FEATURE(OSRELEASE, "os release", read_string, true),
	FEATURE(VERSION, "perf version", read_string, true),
	FEATURE(ARCH, "arch", read_string, true),
	FEATURE(NRCPUS, "nrcpus avail", read_cpus, true),
	FEATURE(CPUDESC, "cpudesc", read_string, true),
	FEATURE(CPUID, "cpuid", read_string, true),
	FEATURE(TOTAL_MEM, "total memory", read_memory, true),
	FEATURE(CMDLINE, "cmdline", read_words, true),
	FEATURE(EVENT_DESC, "event names", read_event_names, false),
	FEATURE(CPU_TOPOLOGY, "cpu", read_topology, false),
	FEATURE(NUMA_TOPOLOGY, "numa node", read_numa, false),
	FEATURE(BRANCH_STACK, "has branch stacks", read_mark, true),
	FEATURE(PMU_MAPPINGS, "pmu mappings", read_pmus, true),
	FEATURE(GROUP_DESC, "groups", read_groups, true),
	FEATURE(AUXTRACE, "index of AUX data", read_size, false),
	FEATURE(STAT, "has counts", read_mark, true),
	FEATURE(CACHE, "cache", read_caches, false),
	FEATURE(SAMPLE_TIME, "sample duration", read_times, true),
	FEATURE(MEM_TOPOLOGY, "memory node", read_memory_nodes, false),
	FEATURE(CLOCKID, "clock resolution in ns", read_number, false),
	FEATURE(DIR_FORMAT, "directory data version", read_number, false),
	FEATURE(BPF_PROG_INFO, "bpf program", read_bpf_programs, false),
	FEATURE(BPF_BTF, "btf", read_btf, false),
	FEATURE(COMPRESSED, "compressed", read_compression, false),
	FEATURE(CPU_PMU_CAPS, "cpu pmu capabilities", read_caps, false),
	FEATURE(CLOCK_DATA, "reference time", read_clock, true),
	FEATURE(HYBRID_TOPOLOGY, "core type", read_core_types, false),
	FEATURE(PMU_CAPS, "pmu capabilities", read_pmu_caps, false),
};

static const struct feature *feature_of(uint64_t id)
{
	return id < PD_COUNT(features) && features[id].id ? &features[id] : NULL;
}

char *feature_name(uint64_t feature)
{
	return feature_of(feature) ? pd_strdup(feature_of(feature)->id)
				   : pd_format("FEATURE_%" PRIu64, feature);
}

bool feature_describe(const struct feature_sink *sink, uint64_t feature, struct pd_cursor payload)
{
	const struct feature *known = feature_of(feature);
	struct feature_parser r = { sink, known ? known->name : "unknown feature", payload, { 0 } };
	bool is_mark = known && known->read == read_mark;

	if ((!sink->all && !(known && known->brief)) || (!pd_left(&payload) && !is_mark))
		return true;
	if (known)
		known->read(&r);
	else
		put_format(&r.value, "number %" PRIu64 ", %zu bytes", feature, pd_left(&payload));
	emit(&r, r.name);
	free(r.value.data);
	return !r.c.overrun;
}
