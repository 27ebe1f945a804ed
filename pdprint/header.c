#include "pdprint/header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "common/event_name.h"
#include "pdprint/format/format.h"

static void read_string(struct pd_cursor *c, struct pd_buffer *value)
{
	put_text(value, pd_str(c));
}

static void read_first32(struct pd_cursor *c, struct pd_buffer *value)
{
	put_unsigned(value, pd_u32(c));
}

static void read_second32(struct pd_cursor *c, struct pd_buffer *value)
{
	pd_u32(c);
	read_first32(c, value);
}

static void read_memory(struct pd_cursor *c, struct pd_buffer *value)
{
	put_format(value, "%" PRIu64 " kB", pd_u64(c));
}

static void read_words(struct pd_cursor *c, struct pd_buffer *value)
{
	for (uint32_t i = 0, count = pd_u32(c); i < count && !c->overrun; i++) {
		put_text(value, i ? " " : "");
		read_string(c, value);
	}
}

static void read_pmus(struct pd_cursor *c, struct pd_buffer *value)
{
	for (uint32_t i = 0, count = pd_u32(c); i < count && !c->overrun; i++) {
		uint32_t type = pd_u32(c);

		put_format(value, "%s%s = %u", i ? ", " : "", pd_str(c), type);
	}
}

static void read_groups(struct pd_cursor *c, struct pd_buffer *value)
{
	for (uint32_t i = 0, count = pd_u32(c); i < count && !c->overrun; i++) {
		const char *name = pd_str(c);
		uint32_t leader = pd_u32(c), members = pd_u32(c);

		put_format(value, "%s%s of %u events from number %u", i ? ", " : "", name, members,
			   leader);
	}
}

static void read_first_time(struct pd_cursor *c, struct pd_buffer *value)
{
	put_seconds(value, pd_u64(c));
}

static void read_last_time(struct pd_cursor *c, struct pd_buffer *value)
{
	pd_u64(c);
	read_first_time(c, value);
}

static void read_duration(struct pd_cursor *c, struct pd_buffer *value)
{
	uint64_t first = pd_u64(c), last = pd_u64(c);

	put_format(value, "%.3f ms", last > first ? (double)(last - first) / 1e6 : 0);
}

static void read_clock(struct pd_cursor *c, struct pd_buffer *value)
{
	pd_u32(c); /* the version */

	uint32_t clock = pd_u32(c);
	uint64_t wall = pd_u64(c), then = pd_u64(c);
	time_t seconds = (time_t)(wall / 1000000000);
	struct tm utc;
	char date[64];

	if (!wall || !gmtime_r(&seconds, &utc) || !strftime(date, sizeof(date), "%F %T UTC", &utc))
		return;
	put_format(value, "%s = ", date);
	put_seconds(value, then);
	put_format(value, " on clock %u", clock);
}

static const struct fact {
	const char *name;
	enum pd_feature_id feature;
	void (*read)(struct pd_cursor *c, struct pd_buffer *value);
} facts[] = {
	{ "hostname", PD_FEATURE_HOSTNAME, read_string },
	{ "os release", PD_FEATURE_OSRELEASE, read_string },
	{ "perf version", PD_FEATURE_VERSION, read_string },
	{ "arch", PD_FEATURE_ARCH, read_string },
	{ "nrcpus online", PD_FEATURE_NRCPUS, read_second32 },
	{ "nrcpus avail", PD_FEATURE_NRCPUS, read_first32 },
	{ "cpudesc", PD_FEATURE_CPUDESC, read_string },
	{ "cpuid", PD_FEATURE_CPUID, read_string },
	{ "total memory", PD_FEATURE_TOTAL_MEM, read_memory },
	{ "cmdline", PD_FEATURE_CMDLINE, read_words },
	{ "pmu mappings", PD_FEATURE_PMU_MAPPINGS, read_pmus },
	{ "groups", PD_FEATURE_GROUP_DESC, read_groups },
	{ "time of first sample", PD_FEATURE_SAMPLE_TIME, read_first_time },
	{ "time of last sample", PD_FEATURE_SAMPLE_TIME, read_last_time },
	{ "sample duration", PD_FEATURE_SAMPLE_TIME, read_duration },
	{ "reference time", PD_FEATURE_CLOCK_DATA, read_clock },
};

/* By bit number. */
static const char *const sample_fields[] = {
	"IP",
	"TID",
	"TIME",
	"ADDR",
	"READ",
	"CALLCHAIN",
	"ID",
	"CPU",
	"PERIOD",
	"STREAM_ID",
	"RAW",
	"BRANCH_STACK",
	"REGS_USER",
	"STACK_USER",
	"WEIGHT",
	"DATA_SRC",
	"IDENTIFIER",
	"TRANSACTION",
	"REGS_INTR",
	"PHYS_ADDR",
	"AUX",
	"CGROUP",
	"DATA_PAGE_SIZE",
	"CODE_PAGE_SIZE",
	"WEIGHT_STRUCT",
};

static void describe_event(const struct pd_meta *meta, const struct pd_event *event,
			   struct pd_buffer *value)
{
	const struct perf_event_attr *attr = &event->attr;
	char *name = pd_event_name(meta, event);
	const char *lead = ", sample_type = ";

	put_format(value, "name = %s, type = %u, config = %#" PRIx64 ", %s = %" PRIu64, name,
		   attr->type, (uint64_t)attr->config, attr->freq ? "sample_freq" : "sample_period",
		   (uint64_t)attr->sample_period);
	free(name);
	for (size_t bit = 0; bit < 64; bit++) {
		if (!(attr->sample_type >> bit & 1))
			continue;
		if (bit < PD_COUNT(sample_fields))
			put_format(value, "%s%s", lead, sample_fields[bit]);
		else
			put_format(value, "%sBIT_%zu", lead, bit);
		lead = "|";
	}
}

static void print_fact(struct printer *p, const char *name, struct pd_buffer *value)
{
	put_char(value, '\0');
	p->opt->format->listings->fact(p, name, (const char *)value->data);
}

void header_print(const struct pd_meta *meta, struct printer *p)
{
	struct pd_buffer value = { 0 };

	p->opt->format->listings->begin(p, LISTING_HEADER);
	for (size_t i = 0; i < PD_COUNT(facts); i++) {
		struct pd_cursor c = pd_feature(meta, facts[i].feature);

		if (!pd_left(&c))
			continue;
		value.size = 0;
		facts[i].read(&c, &value);
		if (c.overrun)
			pd_warn("left out the header's \"%s\", which is malformed", facts[i].name);
		else if (value.size)
			print_fact(p, facts[i].name, &value);
	}
	for (size_t i = 0; i < meta->events.count; i++) {
		value.size = 0;
		describe_event(meta, meta->events.items[i], &value);
		print_fact(p, "event", &value);
	}
	free(value.data);
}
