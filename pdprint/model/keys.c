#include "pdprint/model/keys.h"

#include "pdprint/output/text.h"

/* A signed number as an unsigned one that sorts the same. */
static uint64_t biased(int32_t number)
{
	return (uint64_t)((int64_t)number - INT32_MIN);
}

static uint64_t object_rank(const struct subject *s, const struct pd_frame *frame)
{
	return s->names->rank[s->hist->objects.items[frame->object].name];
}

static uint64_t function_rank(const struct subject *s, const struct pd_frame *frame)
{
	return (uint64_t)s->names->rank[frame->symbol] << 32 | s->names->rank[frame->variant];
}

static uint64_t comm_of(const struct subject *s)
{
	return s->names->rank[s->row->comm];
}

static uint64_t pid_of(const struct subject *s)
{
	return biased(s->row->pid);
}

static uint64_t tgid_of(const struct subject *s)
{
	return biased(s->row->tgid);
}

static uint64_t dso_of(const struct subject *s)
{
	return object_rank(s, s->frame);
}

static uint64_t symbol_of(const struct subject *s)
{
	return function_rank(s, s->frame);
}

static uint64_t parent_of(const struct subject *s)
{
	return s->names->rank[s->row->parent];
}

static uint64_t cpu_of(const struct subject *s)
{
	return biased(s->row->cpu);
}

static uint64_t addr_of(const struct subject *s)
{
	return s->frame->addr;
}

static uint64_t srcline_of(const struct subject *s)
{
	return (uint64_t)s->names->file_rank[s->frame->file] << 32 | s->frame->line;
}

static uint64_t srcfile_of(const struct subject *s)
{
	return s->names->file_rank[s->frame->file];
}

static uint64_t trace_of(const struct subject *s)
{
	return s->names->rank[s->row->trace];
}

static uint64_t dso_from_of(const struct subject *s)
{
	return object_rank(s, s->source);
}

static uint64_t symbol_from_of(const struct subject *s)
{
	return function_rank(s, s->source);
}

static uint64_t mispredict_of(const struct subject *s)
{
	return s->row->mispredict;
}

static uint64_t host_of(const struct subject *s)
{
	return s->names->rank[s->row->host];
}

static uint64_t time_of(const struct subject *s)
{
	return s->row->time;
}

static void show_name(struct names *names, uint64_t value, struct pd_buffer *out)
{
	names_put(names, (uint32_t)value, out);
}

static void show_function(struct names *names, uint64_t value, struct pd_buffer *out)
{
	names_put(names, (uint32_t)(value >> 32), out);
}

static void show_number(struct names *names, uint64_t value, struct pd_buffer *out)
{
	(void)names;
	put_signed(out, (int64_t)value + INT32_MIN);
}

static void show_address(struct names *names, uint64_t value, struct pd_buffer *out)
{
	(void)names;
	put_text(out, "0x");
	put_hex(out, value);
}

static void show_line(struct names *names, uint64_t value, struct pd_buffer *out)
{
	names_put(names, (uint32_t)(value >> 32), out);
	if ((uint32_t)value) {
		put_char(out, ':');
		put_unsigned(out, (uint32_t)value);
	}
}

static void show_verdict(struct names *names, uint64_t value, struct pd_buffer *out)
{
	(void)names;
	if (value == PD_MISPREDICT_YES || value == PD_MISPREDICT_NO)
		put_char(out, value == PD_MISPREDICT_YES ? 'Y' : 'N');
	else
		put_text(out, "N/A");
}

static void show_time(struct names *names, uint64_t value, struct pd_buffer *out)
{
	(void)names;
	put_seconds(out, value);
}

char mode_letter(uint16_t mode)
{
	switch (mode & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return 'k';
	case PERF_RECORD_MISC_HYPERVISOR:
		return 'H';
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return 'g';
	case PERF_RECORD_MISC_GUEST_USER:
		return 'u';
	default:
		return '.';
	}
}

static char frame_level(const struct subject *s, const struct pd_frame *frame)
{
	if (!frame->object)
		return mode_letter(s->row->mode);
	return s->hist->objects.items[frame->object].kind == PD_OBJECT_KERNEL ? 'k' : '.';
}

static char level_of(const struct subject *s)
{
	/* The processor's mode says nothing about a caller. */
	if (!s->frame->object && s->frame != &s->hist->frames.items[s->row->frame])
		return '.';
	return frame_level(s, s->frame);
}

static char level_from_of(const struct subject *s)
{
	return frame_level(s, s->source);
}

static const struct key keys[] = {
	[PD_KEY_COMM] = { "Command", KEY_TEXT, comm_of, show_name, NULL },
	[PD_KEY_PID] = { "Pid", KEY_NUMBER, pid_of, show_number, NULL },
	[PD_KEY_TGID] = { "Tgid", KEY_NUMBER, tgid_of, show_number, NULL },
	[PD_KEY_DSO] = { "Shared Object", KEY_TEXT, dso_of, show_name, NULL },
	[PD_KEY_SYMBOL] = { "Symbol", KEY_TEXT, symbol_of, show_function, level_of },
	[PD_KEY_PARENT] = { "Parent symbol", KEY_TEXT, parent_of, show_name, NULL },
	[PD_KEY_CPU] = { "CPU", KEY_NUMBER, cpu_of, show_number, NULL },
	[PD_KEY_ADDR] = { "Address", KEY_ADDRESS, addr_of, show_address, NULL },
	[PD_KEY_SRCLINE] = { "Source:Line", KEY_TEXT, srcline_of, show_line, NULL },
	[PD_KEY_SRCFILE] = { "Source File", KEY_TEXT, srcfile_of, show_name, NULL },
	[PD_KEY_TRACE] = { "Trace output", KEY_TEXT, trace_of, show_name, NULL },
	[PD_KEY_DSO_FROM] = { "Source Shared Object", KEY_TEXT, dso_from_of, show_name, NULL },
	[PD_KEY_DSO_TO] = { "Target Shared Object", KEY_TEXT, dso_of, show_name, NULL },
	[PD_KEY_SYMBOL_FROM] = { "Source Symbol", KEY_TEXT, symbol_from_of, show_function,
				 level_from_of },
	[PD_KEY_SYMBOL_TO] = { "Target Symbol", KEY_TEXT, symbol_of, show_function, level_of },
	[PD_KEY_MISPREDICT] = { "Branch Mispredicted", KEY_TEXT, mispredict_of, show_verdict,
				NULL },
	[PD_KEY_HOST] = { "Host", KEY_TEXT, host_of, show_name, NULL },
	[PD_KEY_TIME] = { "Time", KEY_NUMBER, time_of, show_time, NULL },
};
_Static_assert(PD_COUNT(keys) == PD_KEYS, "every key needs a row");

const struct key *key_of(enum pd_key key)
{
	return &keys[key];
}
