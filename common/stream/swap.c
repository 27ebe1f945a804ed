#include "common/stream/swap.h"

#include <byteswap.h>

#include "common/record/private.h"

static void swap_branch_flags(struct pd_walk *w)
{
	static const unsigned widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };
	unsigned char *at = (unsigned char *)w->c.pos;
	uint64_t old = pd_walk_field(w, 8), flags = 0;

	for (unsigned n = 0, low = 0; n < PD_COUNT(widths); low += widths[n++]) {
		unsigned high = 64 - low - widths[n];
		uint64_t field = old >> (PD_HOST_BIG_ENDIAN ? low : high) & ((1U << widths[n]) - 1);

		flags |= field << (PD_HOST_BIG_ENDIAN ? high : low);
	}
	if (!w->c.overrun)
		memcpy(at, &flags, sizeof(flags));
}

static void swap_branches(struct pd_walk *w, const struct pd_event *event)
{
	uint64_t count = pd_walk_field(w, 8);

	pd_walk_words(w, !!(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX));
	for (uint64_t n = 0; n < count && !w->c.overrun; n++) {
		pd_walk_words(w, 2);
		swap_branch_flags(w);
	}
	pd_walk_words(w, event->branch_counters ? count : 0);
}

static void swap_counts(struct pd_walk *w, uint64_t format)
{
	uint64_t first = pd_walk_field(w, 8);
	uint64_t times = (uint64_t)__builtin_popcountll(format & 0x3);	 /* ENABLED, RUNNING */
	uint64_t extras = (uint64_t)__builtin_popcountll(format & 0x14); /* ID, LOST */

	pd_walk_words(w, times + (format & PERF_FORMAT_GROUP ? first * (1 + extras) : extras));
}

static void swap_regs(struct pd_walk *w, uint64_t mask)
{
	pd_walk_words(w, pd_walk_field(w, 8) ? (uint64_t)__builtin_popcountll(mask) : 0);
}

static bool swap_blob(struct pd_walk *w)
{
	uint64_t size = pd_walk_field(w, 8);

	return pd_take(&w->c, size, 1) && size;
}

static void swap_words_of(struct pd_walk *w, uint64_t fields)
{
	pd_walk_words(w, (uint64_t)__builtin_popcountll(fields));
}

static void swap_sample(struct pd_walk *w, const struct pd_event *event)
{
	const struct pd_layout *l = &event->layout;
	uint64_t type = event->attr.sample_type;

	for (size_t at = PD_HEADER_SIZE; at < l->fixed; at += 8)
		pd_walk(w, at == l->tid || at == l->cpu ? "44" : "8");
	if (type & PERF_SAMPLE_READ)
		swap_counts(w, event->attr.read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		pd_walk_words(w, pd_walk_field(w, 8));
	if (type & PERF_SAMPLE_RAW)
		pd_walk(w, "s");
	if (type & PERF_SAMPLE_BRANCH_STACK)
		swap_branches(w, event);
	if (type & PERF_SAMPLE_REGS_USER)
		swap_regs(w, event->attr.sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER && swap_blob(w))
		pd_walk_words(w, 1);
	pd_walk_words(w, !!(type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)));
	swap_words_of(w, type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
	if (type & PERF_SAMPLE_REGS_INTR)
		swap_regs(w, event->attr.sample_regs_intr);
	swap_words_of(w, type & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
				 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE));
	if (type & PERF_SAMPLE_AUX)
		swap_blob(w);
}

static void swap_trailer(const struct pd_layout *l, const struct pd_record *rec)
{
	const unsigned char *start = rec->data + pd_trailer_end(l, rec) - l->trailer;
	struct pd_walk w = { .c = pd_cursor_of(start, l->trailer), .swap = true };

	for (size_t back = l->trailer; back; back -= 8)
		pd_walk(&w, back == l->trailer_tid || back == l->trailer_cpu ? "44" : "8");
}

static void swap_cpu_map(struct pd_walk *w)
{
	uint64_t form = pd_walk_field(w, 2);

	if (form != 1) {
		pd_walk(w, form == 0 ? "2(2)" : "1122");
		return;
	}

	uint64_t count = pd_walk_field(w, 2), word_size = pd_walk_field(w, 2);

	pd_take(&w->c, word_size == 8 ? 4 : 0, 1);
	for (; count; count--)
		pd_walk_field(w, word_size == 8 ? 8 : 4);
}

static void swap_event_update(struct pd_walk *w)
{
	uint64_t kind = pd_walk_field(w, 8);

	pd_walk(w, kind == PD_UPDATE_SCALE ? "88" : "8");
	if (kind == PD_UPDATE_CPUS)
		swap_cpu_map(w);
	else if (kind >= PD_UPDATE_FEATURE && kind <= PD_UPDATE_CMDLINE)
		pd_walk(w, kind == PD_UPDATE_IDS ? "422*" : "422");
	else if (kind >= PD_PRIVATE_FIRST && kind <= PD_PRIVATE_LAST)
		pd_walk(w, "844");
}

static void swap_auxtrace_error(struct pd_walk *w)
{
	pd_walk(w, "44444");

	uint64_t format = pd_walk_field(w, 4);

	pd_walk(w, format == 0 ? "8" : format == 1 ? "88" : "88xxxxxxxx44");
}

static const char *const layouts[PD_RECORD_TYPES] = {
	[PERF_RECORD_MMAP] = "44888",
	[PERF_RECORD_LOST] = "88",
	[PERF_RECORD_COMM] = "44",
	[PERF_RECORD_EXIT] = "44448",
	[PERF_RECORD_THROTTLE] = "888",
	[PERF_RECORD_UNTHROTTLE] = "888",
	[PERF_RECORD_FORK] = "44448",
	[PERF_RECORD_READ] = "44*",
	[PERF_RECORD_MMAP2] = "44888448844",
	[PERF_RECORD_AUX] = "888",
	[PERF_RECORD_ITRACE_START] = "44",
	[PERF_RECORD_LOST_SAMPLES] = "8",
	[PERF_RECORD_SWITCH_CPU_WIDE] = "44",
	[PERF_RECORD_NAMESPACES] = "44*",
	[PERF_RECORD_KSYMBOL] = "8422",
	[PERF_RECORD_BPF_EVENT] = "224",
	[PERF_RECORD_CGROUP] = "8",
	[PERF_RECORD_TEXT_POKE] = "822",
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = "8",
	[PD_RECORD_CALLCHAIN_DEFERRED] = "*",
	[PD_RECORD_EVENT_TYPE] = "8",
	[PD_RECORD_TRACING_DATA] = "4",
	[PD_RECORD_BUILD_ID] = "4",
	[PD_RECORD_ID_INDEX] = "*",
	[PD_RECORD_AUXTRACE_INFO] = "44*",
	[PD_RECORD_AUXTRACE] = "8884444",
	[PD_RECORD_THREAD_MAP] = "8(8xx)",
	[PD_RECORD_STAT_CONFIG] = "*",
	[PD_RECORD_STAT] = "844888",
	[PD_RECORD_STAT_ROUND] = "*",
	[PD_RECORD_TIME_CONV] = "88888",
	[PD_RECORD_FEATURE] = "8", /* the reader sees to the payload */
	[PD_RECORD_COMPRESSED2] = "8",
	[PD_RECORD_BPF_METADATA] = ("xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
				    "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx8"),
};

static const struct pd_event *foreign_event_of(const struct pd_meta *meta,
					       const struct pd_record *rec)
{
	if (rec->type >= PD_RECORD_ATTR || !meta->events.count)
		return NULL;

	const unsigned char *id = meta->events.count > 1 ? pd_meta_find_id(meta, rec) : NULL;
	const struct pd_event *event = pd_meta_event_by_id(meta, id ? bswap_64(pd_load64(id)) : 0);

	return event ? event : meta->events.items[0];
}

void pd_swap_record(const struct pd_meta *meta, const struct pd_record *rec)
{
	const struct pd_event *event = foreign_event_of(meta, rec);
	struct pd_walk w = { .c = pd_body(rec), .swap = true };

	if (event && rec->type == PERF_RECORD_SAMPLE) {
		swap_sample(&w, event);
		return;
	}

	bool has_trailer = event && pd_left(&w.c) >= event->layout.trailer;

	w.c.end -= has_trailer ? event->layout.trailer : 0;
	if (rec->type == PD_RECORD_ATTR && pd_left(&w.c) >= 8) {
		uint32_t size = bswap_32(pd_load32(w.c.pos + 4));

		pd_walk_attr(&w, size ? size : PERF_ATTR_SIZE_VER0);
		pd_walk(&w, "*");
	} else if (rec->type == PERF_RECORD_MMAP2 && rec->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		pd_walk(&w, "44888xxx44");
	} else if (rec->type == PD_RECORD_CPU_MAP) {
		swap_cpu_map(&w);
	} else if (rec->type == PD_RECORD_EVENT_UPDATE) {
		swap_event_update(&w);
	} else if (rec->type == PD_RECORD_AUXTRACE_ERROR) {
		swap_auxtrace_error(&w);
	} else if (rec->type < PD_RECORD_TYPES && layouts[rec->type]) {
		pd_walk(&w, layouts[rec->type]);
	}
	if (has_trailer)
		swap_trailer(&event->layout, rec);
}
