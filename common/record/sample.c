#include "common/record/sample.h"

/* The offset of a field of 8 bytes if the event has it, else 0. */
static uint8_t place(uint8_t *next, uint64_t type, uint64_t field)
{
	if (!(type & field))
		return 0;
	*next += 8;
	return *next - 8;
}

struct pd_layout pd_layout_of(const struct perf_event_attr *attr)
{
	struct pd_layout l = { .fixed = PD_HEADER_SIZE };
	uint64_t type = attr->sample_type;
	uint8_t identifier = place(&l.fixed, type, PERF_SAMPLE_IDENTIFIER);

	l.ip = place(&l.fixed, type, PERF_SAMPLE_IP);
	l.tid = place(&l.fixed, type, PERF_SAMPLE_TID);
	l.time = place(&l.fixed, type, PERF_SAMPLE_TIME);
	l.addr = place(&l.fixed, type, PERF_SAMPLE_ADDR);
	l.id = place(&l.fixed, type, PERF_SAMPLE_ID);
	l.stream_id = place(&l.fixed, type, PERF_SAMPLE_STREAM_ID);
	l.cpu = place(&l.fixed, type, PERF_SAMPLE_CPU);
	l.period = place(&l.fixed, type, PERF_SAMPLE_PERIOD);
	l.id = identifier ? identifier : l.id;
	if (!attr->sample_id_all)
		return l;

	uint8_t back = 8;

	identifier = place(&back, type, PERF_SAMPLE_IDENTIFIER);
	l.trailer_cpu = place(&back, type, PERF_SAMPLE_CPU);
	place(&back, type, PERF_SAMPLE_STREAM_ID);
	l.trailer_id = place(&back, type, PERF_SAMPLE_ID);
	l.trailer_time = place(&back, type, PERF_SAMPLE_TIME);
	l.trailer_tid = place(&back, type, PERF_SAMPLE_TID);
	l.trailer_id = identifier ? identifier : l.trailer_id;
	l.trailer = back - 8;
	return l;
}

static struct pd_items take_items(struct pd_cursor *c, uint64_t count, size_t size)
{
	const unsigned char *data = pd_take(c, count, size);

	return (struct pd_items){ .data = data, .count = data ? count : 0 };
}

static uint64_t word_if(struct pd_cursor *c, uint64_t present)
{
	return present ? pd_u64(c) : 0;
}

bool pd_parse_counts(struct pd_cursor *c, uint64_t format, struct pd_counts *counts)
{
	size_t times = 8 * (size_t)(!!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
				    !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING));
	size_t extras = 8 * (size_t)(!!(format & PERF_FORMAT_ID) + !!(format & PD_FORMAT_LOST));
	struct pd_cursor start = *c;
	uint64_t count = pd_u64(c);

	counts->enabled = word_if(c, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	counts->running = word_if(c, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (format & PERF_FORMAT_GROUP) {
		times = 0;
	} else { /* one item, with the times between its value and its id */
		*c = start;
		count = 1;
	}
	counts->stride = (uint8_t)(8 + times + extras);
	counts->id = format & PERF_FORMAT_ID ? (uint8_t)(8 + times) : 0;
	counts->values = take_items(c, count, counts->stride);
	return !c->overrun;
}

static void parse_regs(struct pd_cursor *c, uint64_t mask, struct pd_regs *regs)
{
	regs->abi = pd_u64(c);
	if (regs->abi)
		regs->values = take_items(c, (uint64_t)__builtin_popcountll(mask), 8);
}

static void parse_branches(struct pd_cursor *c, const struct pd_event *event, struct pd_sample *s)
{
	uint64_t count = pd_u64(c);

	s->hw_idx = word_if(c, event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	s->branches = take_items(c, count, 24);
	if (event->branch_counters)
		pd_take(c, count, 8);
}

static void parse_stack(struct pd_cursor *c, struct pd_sample *s)
{
	s->stack = take_items(c, pd_u64(c), 1);

	uint64_t used = word_if(c, s->stack.count);

	if (used < s->stack.count)
		s->stack.count = used;
}

static void parse_variable_part(struct pd_cursor *c, const struct pd_event *event,
				struct pd_sample *s)
{
	const struct perf_event_attr *attr = &event->attr;
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_READ)
		pd_parse_counts(c, attr->read_format, &s->counts);
	if (type & PERF_SAMPLE_CALLCHAIN)
		s->callchain = take_items(c, pd_u64(c), 8);
	if (type & PERF_SAMPLE_RAW)
		s->raw = take_items(c, pd_u32(c), 1);
	if (!(type & ~(uint64_t)(PERF_SAMPLE_IDENTIFIER | (PERF_SAMPLE_BRANCH_STACK - 1))))
		return;
	if (type & PERF_SAMPLE_BRANCH_STACK)
		parse_branches(c, event, s);
	if (type & PERF_SAMPLE_REGS_USER)
		parse_regs(c, attr->sample_regs_user, &s->user_regs);
	if (type & PERF_SAMPLE_STACK_USER)
		parse_stack(c, s);
	s->weight = word_if(c, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
	s->data_src = word_if(c, type & PERF_SAMPLE_DATA_SRC);
	s->transaction = word_if(c, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		parse_regs(c, attr->sample_regs_intr, &s->intr_regs);
	s->phys_addr = word_if(c, type & PERF_SAMPLE_PHYS_ADDR);
	s->cgroup = word_if(c, type & PERF_SAMPLE_CGROUP);
	s->data_page_size = word_if(c, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	s->code_page_size = word_if(c, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		s->aux = take_items(c, pd_u64(c), 1);
}

static uint64_t word_at(const unsigned char *base, int offset, uint64_t otherwise)
{
	return offset ? pd_load64(base + offset) : otherwise;
}

static void parse_task_and_cpu(const unsigned char *base, int tid, int cpu, struct pd_sample *s)
{
	s->pid = tid ? (int32_t)pd_load32(base + tid) : -1;
	s->tid = tid ? (int32_t)pd_load32(base + tid + 4) : -1;
	s->cpu = cpu ? (int32_t)pd_load32(base + cpu) : -1;
}

bool pd_parse_sample(const struct pd_event *event, const struct pd_record *rec, struct pd_sample *s)
{
	const struct pd_layout *l = &event->layout;

	explicit_bzero(s, sizeof(*s)); /* twice as fast as the compiler's "rep stos" */
	if (rec->size < l->fixed)
		return false;
	parse_task_and_cpu(rec->data, l->tid, l->cpu, s);
	s->ip = word_at(rec->data, l->ip, 0);
	s->time = word_at(rec->data, l->time, 0);
	s->addr = word_at(rec->data, l->addr, 0);
	s->id = word_at(rec->data, l->id, 0);
	s->stream_id = word_at(rec->data, l->stream_id, 0);
	s->period = word_at(rec->data, l->period, event->attr.sample_period);

	struct pd_cursor c = pd_cursor_of(rec->data + l->fixed, rec->size - l->fixed);

	parse_variable_part(&c, event, s);
	return !c.overrun;
}

/*
 * Some kernels overstate the size of three kinds of record when several events ask for them.
 * The trailer then follows the body directly, and the rest is garbage.
 */
size_t pd_trailer_end(const struct pd_layout *layout, const struct pd_record *rec)
{
	size_t body = rec->size;

	if (rec->size < 24 || rec->type < PERF_RECORD_KSYMBOL)
		return rec->size;
	if (rec->type == PERF_RECORD_KSYMBOL)
		body = 25 + strnlen((const char *)rec->data + 24, rec->size - 24);
	else if (rec->type == PERF_RECORD_BPF_EVENT)
		body = 24;
	else if (rec->type == PERF_RECORD_TEXT_POKE)
		body = 20U + pd_load16(rec->data + 16) + pd_load16(rec->data + 18);
	body = (body + 7) / 8 * 8 + layout->trailer;
	return body < rec->size ? body : rec->size;
}

bool pd_parse_trailer(const struct pd_event *event, const struct pd_record *rec,
		      struct pd_sample *s)
{
	const struct pd_layout *l = &event->layout;

	*s = (struct pd_sample){ .pid = -1, .tid = -1, .cpu = -1 };
	if (rec->size < (uint32_t)PD_HEADER_SIZE + l->trailer)
		return false;

	const unsigned char *end = rec->data + pd_trailer_end(l, rec);

	parse_task_and_cpu(end, -l->trailer_tid, -l->trailer_cpu, s);
	s->time = word_at(end, -l->trailer_time, 0);
	s->id = word_at(end, -l->trailer_id, 0);
	return true;
}

void pd_put_trailer(struct pd_buffer *b, const struct pd_event *event, const struct pd_sample *s)
{
	uint64_t type = event->attr.sample_id_all ? event->attr.sample_type : 0;

	if (type & PERF_SAMPLE_TID)
		pd_put(b, (int32_t[]){ s->pid, s->tid }, 8);
	if (type & PERF_SAMPLE_TIME)
		pd_put64(b, s->time);
	if (type & PERF_SAMPLE_ID)
		pd_put64(b, s->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		pd_put64(b, s->id);
	if (type & PERF_SAMPLE_CPU)
		pd_put(b, (int32_t[]){ s->cpu, 0 }, 8);
	if (type & PERF_SAMPLE_IDENTIFIER)
		pd_put64(b, s->id);
}
