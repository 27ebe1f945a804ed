#include "pdprint/dump/dump.h"

#include <stdlib.h>

#include "common/record/private.h"
#include "common/record/sideband.h"
#include "pdprint/header/header.h"

/* A record that is being shown.  An overrun of c says that it is malformed. */
struct dump {
	struct pd_buffer *b;
	const struct pd_meta *meta;
	const struct pd_record *rec;
	const struct pd_event *event; /* of a kernel record, or NULL */
	struct pd_cursor c;
};

static void show_bytes(struct dump *d)
{
	dump_bytes(d->b, d->c.pos, pd_left(&d->c));
}

static void show_sample(struct dump *d)
{
	struct pd_sample sample;

	if (!d->event) {
		put_text(d->b, " of an undeclared event");
		show_bytes(d);
	} else if (pd_parse_sample(d->event, d->rec, &sample)) {
		dump_sample(d->b, d->event, &sample);
	} else {
		d->c.overrun = true;
	}
}

static void show_build_id(struct dump *d, const struct pd_build_id *id)
{
	char text[PD_BUILD_ID_TEXT];

	dump_name(d->b, "build_id");
	put_text(d->b, pd_build_id_text(id, text));
}

static void show_mmap2(struct dump *d)
{
	struct pd_mmap mmap;

	if (!pd_parse_mmap(d->rec, &mmap)) {
		d->c.overrun = true;
		return;
	}
	if (d->rec->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		show_build_id(d, &mmap.build_id);
	dump_fields(d->b, &d->c,
		    d->rec->misc & PERF_RECORD_MISC_MMAP_BUILD_ID
			? "p24"
			: "u4:maj u4:min u8:ino u8:ino_generation");
	dump_name(d->b, "prot");
	for (unsigned bit = 0; bit < 3; bit++)
		put_char(d->b, (mmap.prot >> bit & 1 ? "rwx" : "---")[bit]);
	dump_fields(d->b, &d->c, "p4 x4:flags s:filename");
}

static void show_listed_id(struct dump *d)
{
	struct pd_build_id_record listed;

	if (!pd_parse_build_id_record(d->rec, &listed)) {
		d->c.overrun = true;
		return;
	}
	dump_signed(d->b, "pid", listed.pid);
	show_build_id(d, &listed.build_id);
	dump_text(d->b, "path", listed.path);
}

static void show_read(struct dump *d)
{
	struct pd_counts counts;

	if (!d->event)
		show_bytes(d);
	else if (pd_parse_counts(&d->c, d->event->attr.read_format, &counts))
		dump_counts(d->b, &counts);
	else
		d->c.overrun = true;
}

static void show_switch(struct dump *d)
{
	put_text(d->b, d->rec->misc & PERF_RECORD_MISC_SWITCH_OUT ? " out" : " in");
	put_text(d->b, d->rec->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? " preempted" : "");
}

static void show_exec(struct dump *d)
{
	put_text(d->b, d->rec->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec" : "");
}

static void show_deferred(struct dump *d)
{
	struct pd_items chain = { .count = pd_u64(&d->c) };

	chain.data = pd_take(&d->c, chain.count, sizeof(uint64_t));
	if (chain.data)
		dump_callchain(d->b, &chain);
}

static void show_fact(void *buffer, const char *name, const char *value)
{
	dump_line(buffer, name);
	put_text(buffer, ": ");
	pd_put_escaped(buffer, value);
}

static void show_attr(struct dump *d)
{
	struct pd_cursor head = d->c;
	struct perf_event_attr attr = { 0 };
	struct pd_buffer words = { 0 };

	pd_u32(&head); /* the type */

	uint32_t stated = pd_u32(&head), size = stated ? stated : PERF_ATTR_SIZE_VER0;
	const void *bytes = pd_take(&d->c, size, 1);

	if (!bytes)
		return;
	memcpy(&attr, bytes, size < sizeof(attr) ? size : sizeof(attr));
	attr_describe(d->meta, &attr, true, &words);
	show_fact(d->b, "attr", text_end(&words));
	free(words.data);
	dump_line(d->b, "ids:");
	while (pd_left(&d->c) >= sizeof(uint64_t)) {
		put_char(d->b, ' ');
		put_unsigned(d->b, pd_u64(&d->c));
	}
}

/* perf reads a file whose features are malformed, so that is no damage here either. */
static void show_feature(struct dump *d)
{
	struct feature_sink sink = { d->meta, true, show_fact, d->b };
	uint64_t id = pd_u64(&d->c);
	char *name = feature_name(id);

	dump_name(d->b, "feature");
	put_text(d->b, name);
	free(name);
	if (!feature_describe(&sink, id, d->c)) {
		dump_line(d->b, "malformed:");
		show_bytes(d);
	}
}

static void show_cpu_map(struct dump *d)
{
	static const char *const forms[] = { "u2:nr * u2:cpu", "u2:nr u2:word_size",
					     "u1:any_cpu p1 u2:first u2:last" };
	uint16_t form = pd_u16(&d->c);

	dump_unsigned(d->b, "form", form);
	if (form < PD_COUNT(forms))
		dump_fields(d->b, &d->c, forms[form]);
	if (form == 1 || form >= PD_COUNT(forms))
		show_bytes(d);
}

static void show_update(struct dump *d)
{
	static const char *const private_kinds[] = { "feature", "payload_order", "histogram",
						     "ids" };
	uint64_t kind = pd_u64(&d->c);
	double scale;

	dump_fields(d->b, &d->c, "u8:id");
	if (kind == PD_UPDATE_UNIT || kind == PD_UPDATE_NAME) {
		dump_fields(d->b, &d->c, kind == PD_UPDATE_UNIT ? "s:unit" : "s:name");
	} else if (kind == PD_UPDATE_SCALE) {
		memcpy(&scale, &(uint64_t){ pd_u64(&d->c) }, sizeof(scale));
		put_format(d->b, " scale=%g", scale);
	} else if (kind == PD_UPDATE_CPUS) {
		show_cpu_map(d);
	} else if (kind - PD_UPDATE_FEATURE < PD_COUNT(private_kinds)) {
		dump_text(d->b, "kind", private_kinds[kind - PD_UPDATE_FEATURE]);
	} else {
		dump_hex(d->b, "kind", kind);
		if (kind >= PD_PRIVATE_FIRST && kind <= PD_PRIVATE_LAST)
			dump_fields(d->b, &d->c, "t:time d4:pid d4:tid");
		show_bytes(d);
	}
}

static void show_aux_error(struct dump *d)
{
	uint32_t version = pd_u32(&d->c);

	dump_fields(d->b, &d->c, version ? "x8:ip t:time c64:message" : "x8:ip c64:message");
}

static void show_words(struct dump *d)
{
	while (pd_left(&d->c) >= sizeof(uint64_t))
		dump_fields(d->b, &d->c, "x8:private");
}

static const struct record_format {
	const char *layout; /* see dump_fields() */
	void (*rest)(struct dump *d);
} formats[PD_RECORD_TYPES] = {
	[PERF_RECORD_MMAP] = { "d4:pid d4:tid x8:addr x8:len x8:pgoff s:filename", NULL },
	[PERF_RECORD_LOST] = { "u8:id u8:lost", NULL },
	[PERF_RECORD_COMM] = { "d4:pid d4:tid s:comm", show_exec },
	[PERF_RECORD_EXIT] = { "d4:pid d4:ppid d4:tid d4:ptid t:time", NULL },
	[PERF_RECORD_THROTTLE] = { "t:time u8:id u8:stream_id", NULL },
	[PERF_RECORD_UNTHROTTLE] = { "t:time u8:id u8:stream_id", NULL },
	[PERF_RECORD_FORK] = { "d4:pid d4:ppid d4:tid d4:ptid t:time", NULL },
	[PERF_RECORD_READ] = { "d4:pid d4:tid", show_read },
	[PERF_RECORD_SAMPLE] = { "", show_sample },
	[PERF_RECORD_MMAP2] = { "d4:pid d4:tid x8:addr x8:len x8:pgoff", show_mmap2 },
	[PERF_RECORD_AUX] = { "x8:aux_offset x8:aux_size x8:flags", NULL },
	[PERF_RECORD_ITRACE_START] = { "d4:pid d4:tid", NULL },
	[PERF_RECORD_LOST_SAMPLES] = { "u8:lost", NULL },
	[PERF_RECORD_SWITCH] = { "", show_switch },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { "d4:next_prev_pid d4:next_prev_tid", show_switch },
	[PERF_RECORD_NAMESPACES] = { "d4:pid d4:tid u8:nr * u8:dev u8:inode", NULL },
	[PERF_RECORD_KSYMBOL] = { "x8:addr u4:len u2:ksym_type x2:flags s:name", NULL },
	[PERF_RECORD_BPF_EVENT] = { "u2:type x2:flags u4:id b8:tag", NULL },
	[PERF_RECORD_CGROUP] = { "u8:id s:path", NULL },
	[PERF_RECORD_TEXT_POKE] = { "x8:addr u2:old_len u2:new_len", show_bytes },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { "x8:hw_id", NULL },
	[PD_RECORD_CALLCHAIN_DEFERRED] = { "x8:cookie", show_deferred },
	[PD_RECORD_ATTR] = { "", show_attr },
	[PD_RECORD_EVENT_TYPE] = { "x8:config c64:name", NULL },
	[PD_RECORD_TRACING_DATA] = { "u4:size", NULL },
	[PD_RECORD_BUILD_ID] = { "", show_listed_id },
	[PD_RECORD_FINISHED_ROUND] = { "", NULL },
	[PD_RECORD_ID_INDEX] = { "u8:nr * u8:id u8:idx d8:cpu d8:tid", NULL },
	[PD_RECORD_AUXTRACE_INFO] = { "u4:kind p4", show_words },
	[PD_RECORD_AUXTRACE] = { "u8:size x8:offset x8:reference u4:idx d4:tid d4:cpu", NULL },
	[PD_RECORD_AUXTRACE_ERROR] = { "u4:kind u4:code d4:cpu d4:pid d4:tid", show_aux_error },
	[PD_RECORD_THREAD_MAP] = { "u8:nr * d8:tid c16:comm", NULL },
	[PD_RECORD_CPU_MAP] = { "", show_cpu_map },
	[PD_RECORD_STAT_CONFIG] = { "u8:nr * u8:tag u8:value", NULL },
	[PD_RECORD_STAT] = { "u8:id d4:cpu u4:thread u8:value u8:enabled u8:running", NULL },
	[PD_RECORD_STAT_ROUND] = { "u8:final t:time", NULL },
	[PD_RECORD_EVENT_UPDATE] = { "", show_update },
	[PD_RECORD_TIME_CONV] = { "u8:shift u8:mult u8:zero", show_bytes },
	[PD_RECORD_FEATURE] = { "", show_feature },
	[PD_RECORD_FINISHED_INIT] = { "", NULL },
	[PD_RECORD_BPF_METADATA] = { "c512:program u8:nr * c64:key c256:value", NULL },
};

static void show_body(struct dump *d)
{
	const struct pd_record *rec = d->rec;
	const struct record_format *format =
	    rec->type < PD_COUNT(formats) ? &formats[rec->type] : NULL;
	struct pd_sample trailer;

	if (!format || !format->layout) {
		show_bytes(d);
		return;
	}
	dump_fields(d->b, &d->c, format->layout);
	if (format->rest && !d->c.overrun)
		format->rest(d);
	if (d->event && d->event->layout.trailer && rec->type != PERF_RECORD_SAMPLE &&
	    pd_parse_trailer(d->event, rec, &trailer))
		dump_trailer(d->b, d->event, &trailer);
}

static void put_head(struct pd_buffer *b, const struct pd_reader *in, const struct pd_record *rec)
{
	static const char *const modes[] = {
		"", " kernel", " user", " hypervisor", " guest-kernel", " guest-user"
	};
	const char *name = pd_record_name(rec->type);
	size_t mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (in->synthesized) {
		put_text(b, "header");
	} else {
		put_text(b, "0x");
		put_hex(b, pd_reader_offset(in, rec));
	}
	put_text(b, " [0x");
	put_hex(b, rec->size);
	put_text(b, "]: PERF_RECORD_");
	if (name)
		put_text(b, name);
	else
		put_format(b, "TYPE_%u", rec->type);
	put_text(b, mode < PD_COUNT(modes) ? modes[mode] : "");
	if (rec->misc)
		dump_hex(b, "misc", rec->misc);
}

void dump_record(struct printer *p, struct pd_reader *in, const struct pd_record *rec)
{
	struct dump d = { .b = &p->text, .meta = &in->meta, .rec = rec, .c = pd_body(rec) };

	if (rec->type < PD_RECORD_ATTR)
		d.event = pd_event_of(&in->meta, rec);
	put_head(d.b, in, rec);

	size_t start = d.b->size;

	show_body(&d);
	if (d.c.overrun) {
		d.b->size = start;
		put_text(d.b, " malformed");
		if (rec->type < PD_RECORD_ATTR || !in->damaged) /* the reader checks some itself */
			pd_reader_malformed(in, pd_reader_offset(in, rec), rec);
	}
	if (d.c.overrun || pd_verbosity(0) > 0)
		dump_bytes(d.b, rec->data, (size_t)(pd_body(rec).end - rec->data));
	printer_end_line(p);
}
