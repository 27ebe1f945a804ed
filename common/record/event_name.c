#include "common/record/event_name.h"

#include <byteswap.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>

static char *cache_event_name(uint64_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const kinds[][2] = { { "loads", "load-misses" },
						{ "stores", "store-misses" },
						{ "prefetches", "prefetch-misses" } };
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;

	if (cache >= PD_COUNT(caches) || operation >= PD_COUNT(kinds) || result > 1)
		return NULL;
	return pd_format("%s-%s", caches[cache], kinds[operation][result]);
}

char *pd_generic_event_name(uint32_t type, uint64_t config)
{
	/* clang-format off */
	static const char *const hardware[] = {
		"cycles", "instructions", "cache-references", "cache-misses", "branches",
		"branch-misses", "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations",
		"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
		"bpf-output", "cgroup-switches",
	};
	/* clang-format on */

	if (type == PERF_TYPE_HARDWARE && config < PD_COUNT(hardware))
		return pd_strdup(hardware[config]);
	if (type == PERF_TYPE_SOFTWARE && config < PD_COUNT(software))
		return pd_strdup(software[config]);
	return type == PERF_TYPE_HW_CACHE ? cache_event_name(config) : NULL;
}

/* The tracing data states its own byte order. */
static uint32_t tracing_u32(struct pd_cursor *c, bool big_endian)
{
	uint32_t value = pd_u32(c);

	return big_endian == PD_HOST_BIG_ENDIAN ? value : bswap_32(value);
}

static struct pd_cursor tracing_text(struct pd_cursor *c, bool big_endian)
{
	uint64_t size = pd_u64(c);

	size = big_endian == PD_HOST_BIG_ENDIAN ? size : bswap_64(size);

	const void *text = pd_take(c, size, 1);

	return pd_cursor_of(text, text ? size : 0);
}

/* The rest of the format's line that has label, which the caller frees. */
static char *format_line(struct pd_cursor format, const char *label)
{
	const unsigned char *at = memmem(format.pos, pd_left(&format), label, strlen(label));

	format.pos = at ? at + strlen(label) : format.end;

	const unsigned char *end = memchr(format.pos, '\n', pd_left(&format));

	return pd_format("%.*s", end ? (int)(end - format.pos) : 0, format.pos);
}

static bool find_format(struct pd_cursor *c, uint64_t config, struct pd_tracepoint *found)
{
	for (uint32_t n = tracing_u32(c, found->big_endian); n && !c->overrun; n--) {
		found->format = tracing_text(c, found->big_endian);

		char *id = format_line(found->format, "\nID: ");
		bool match = *id && strtoull(id, NULL, 10) == config;

		free(id);
		if (match)
			return true;
	}
	return false;
}

bool pd_find_tracepoint(const struct pd_meta *meta, uint64_t config, struct pd_tracepoint *found)
{
	struct pd_cursor c = pd_feature(meta, PD_FEATURE_TRACING_DATA);

	pd_take(&c, sizeof("\027\010Dtracing") - 1, 1);
	pd_cstr(&c); /* the version */
	found->big_endian = pd_u8(&c);
	found->long_size = pd_u8(&c);
	pd_u32(&c); /* the page size */
	for (int headers = 0; headers < 2; headers++) {
		pd_cstr(&c);
		tracing_text(&c, found->big_endian);
	}
	found->system = "ftrace";
	if (find_format(&c, config, found))
		return true;
	for (uint32_t n = tracing_u32(&c, found->big_endian); n && !c.overrun; n--) {
		found->system = pd_cstr(&c);
		if (find_format(&c, config, found))
			return true;
	}
	return false;
}

static char *described_name(const struct pd_meta *meta, const struct pd_event *event)
{
	struct pd_cursor c = pd_feature(meta, PD_FEATURE_EVENT_DESC);
	uint32_t count = pd_u32(&c), attr_size = pd_u32(&c);
	const char *name = "";

	if (event->index >= count)
		return NULL;
	for (uint32_t n = 0; n <= event->index && !c.overrun; n++) {
		pd_take(&c, attr_size, 1);

		uint32_t nr_ids = pd_u32(&c);

		name = pd_str(&c);
		pd_take(&c, nr_ids, 8);
	}
	return c.overrun || !*name ? NULL : pd_strdup(name);
}

/* Among its keys and values is a line of NAME,TYPE,CONFIG for each event. */
static char *simpleperf_name(const struct pd_meta *meta, const struct pd_event *event)
{
	struct pd_cursor c = pd_feature(meta, PD_FEATURE_SIMPLEPERF_INFO);

	while (!c.overrun && strcmp(pd_cstr(&c), "event_type_info") != 0)
		pd_cstr(&c);

	const char *line = pd_cstr(&c);

	for (uint32_t n = 0; n < event->index && *(line = strchrnul(line, '\n')); n++)
		line++;
	return *line ? pd_format("%.*s", (int)strcspn(line, ",\n"), line) : NULL;
}

char *pd_tracepoint_name(const struct pd_meta *meta, const struct perf_event_attr *attr)
{
	struct pd_tracepoint found;

	if (attr->type != PERF_TYPE_TRACEPOINT || !pd_find_tracepoint(meta, attr->config, &found))
		return NULL;

	char *event = format_line(found.format, "name: ");
	char *name = pd_format("%s:%s", found.system, event);

	free(event);
	return name;
}

static const char *pmu_name(const struct pd_meta *meta, uint64_t type)
{
	struct pd_cursor c = pd_feature(meta, PD_FEATURE_PMU_MAPPINGS);

	for (uint32_t n = pd_u32(&c); n && !c.overrun; n--) {
		uint32_t listed = pd_u32(&c);
		const char *name = pd_str(&c);

		if (listed == type && *name)
			return name;
	}
	return NULL;
}

static char *base_name(const struct pd_meta *meta, const struct perf_event_attr *attr)
{
	uint64_t config = attr->config;
	char *name = pd_generic_event_name(attr->type, config & UINT32_MAX);
	const char *pmu = pmu_name(meta, name ? config >> 32 : attr->type);

	if (name && config >> 32) { /* the upper half picks one core type's PMU */
		char *whole = pmu ? pd_format("%s/%s/", pmu, name)
				  : pd_format("pmu%" PRIu64 "/%s/", config >> 32, name);

		free(name);
		return whole;
	}
	if (name)
		return name;
	if (attr->type == PERF_TYPE_RAW)
		return pd_format("raw 0x%" PRIx64, config);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return pd_format("mem:0x%" PRIx64 ":%s%s%s", (uint64_t)attr->bp_addr,
				 attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
				 attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
				 attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	return pmu ? pd_format("%s/config=0x%" PRIx64 "/", pmu, config)
		   : pd_format("type %u 0x%" PRIx64, attr->type, config);
}

static char *name_from_attr(const struct pd_meta *meta, const struct perf_event_attr *attr)
{
	bool levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	bool others = levels || attr->precise_ip;
	bool sides = attr->exclude_host || attr->exclude_guest == others;
	char *base = base_name(meta, attr);
	char *name = pd_format(
	    "%s%s%s%s%s%.*s%s%s", base, others || sides ? ":" : "",
	    levels && !attr->exclude_kernel ? "k" : "", levels && !attr->exclude_user ? "u" : "",
	    levels && !attr->exclude_hv ? "h" : "", (int)attr->precise_ip, "ppp",
	    sides && !attr->exclude_host ? "H" : "", sides && !attr->exclude_guest ? "G" : "");

	free(base);
	return name;
}

char *pd_event_name(const struct pd_meta *meta, const struct pd_event *event)
{
	char *name = event->name ? pd_strdup(event->name) : described_name(meta, event);

	name = name ? name : simpleperf_name(meta, event);
	name = name ? name : pd_tracepoint_name(meta, &event->attr);
	return name ? name : name_from_attr(meta, &event->attr);
}

#define MODIFIERS "ukhIGHpPSDWeb"

/* The length of a name without its modifiers, and their colon. */
static size_t unmodified_length(const char *name)
{
	const char *slash = strrchr(name, '/'), *end = slash ? slash : strrchr(name, ':');

	return end && !end[1 + strspn(end + 1, MODIFIERS)] ? (size_t)(end - name) + (slash != NULL)
							   : strlen(name);
}

/*
 * The other modifiers say how it is sampled.  H is the default, which perf only sometimes writes.
 */
bool pd_event_names_match(const char *a, const char *b)
{
	size_t length = unmodified_length(a);

	if (strncmp(a, b, length) != 0 || unmodified_length(b) != length)
		return false;
	for (const char *mode = "ukhIG"; *mode; mode++)
		if (!strchr(a + length, *mode) != !strchr(b + length, *mode))
			return false;
	return true;
}

const char *pd_event_mismatch(const char *a, const char *b)
{
	size_t length = unmodified_length(a);

	if (strncmp(a, b, length) != 0 || unmodified_length(b) != length ||
	    pd_event_names_match(a, b))
		return NULL;
	return !strchr(a + length, 'u') != !strchr(b + length, 'u')
		   ? ":u leaves out the kernel, as a recorder without privileges does; record both "
		     "as the same user, or both with :u"
		   : "they count in different modes; record both with the same modifiers";
}

char *pd_event_bare_name(const char *name)
{
	const char *slash = strchr(name, '/'), *colon = strrchr(name, ':');
	int length = slash ? (int)strcspn(slash + 1, "/:,") : 0;

	if (slash && length && !memchr(slash + 1, '=', (size_t)length))
		return pd_format("%.*s", length, slash + 1);
	if (slash) /* only terms follow */
		return pd_format("%.*s", (int)(slash - name), name);
	if (colon && !colon[1 + strspn(colon + 1, MODIFIERS)])
		return pd_format("%.*s", (int)(colon - name), name);
	return pd_strdup(name);
}

bool pd_event_is_named(const char *name, const char *wanted)
{
	char *bare = pd_event_bare_name(name);
	bool same = strcmp(bare, wanted) == 0;

	free(bare);
	return same;
}
