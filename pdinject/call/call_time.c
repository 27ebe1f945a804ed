#include "pdinject/call/call_time.h"

#include <byteswap.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/record/encode.h"
#include "common/record/private.h"
#include "common/record/timing.h"
#include "pdinject/duration/new_event.h"

struct raw_data {
	uint64_t parts[PD_CALL_PARTS];
	uint32_t present;
	uint64_t nested, recursive; /* only a call that had others within it has these */
} __attribute__((packed));

void call_time_pass(struct call_time *t, const struct pd_record *rec)
{
	if (t->during)
		during_pass(t->during, rec, t->chunk, t->now);
	else
		sink_push(t->next, rec, t->chunk);
}

static void pass_records(struct call_time *t)
{
	struct pd_record rec;

	for (size_t at = 0; at < t->records.size; at += rec.size) {
		rec = pd_record_at(t->records.data + at);
		call_time_pass(t, &rec);
	}
	t->records.size = 0;
}

void call_time_declare(struct call_time *t, const struct pd_meta *declared)
{
	for (enum call_kind kind = 0; kind < CALL_KINDS; kind++) {
		struct perf_event_attr *attr = &t->attrs[kind];

		for (size_t n = 0; n < t->meta->events.count; n++) {
			const struct perf_event_attr *entry = &t->meta->events.items[n]->attr;

			if (!t->probe_events[n].is_entry || t->probe_events[n].kind != kind)
				continue;
			*attr = attr->size ? *attr : new_event_attr(entry);
			new_event_add_stacks(attr, entry);
		}
		if (!attr->size)
			continue;
		attr->sample_type |= PERF_SAMPLE_RAW;
		t->ids[kind] =
		    new_event_declare(&t->records, declared, attr,
				      kind == CALL_SYSTEM ? PD_SYSCALL_EVENT : PD_CALL_EVENT);
		pass_records(t);
	}
}

/* A register's bits above a narrower type may be any. */
static uint64_t as_type(uint64_t value, unsigned type)
{
	unsigned unused = (64 - 8 * (type % PD_TYPE_SIGNED)) % 64;

	return type & PD_TYPE_SIGNED ? (uint64_t)((int64_t)(value << unused) >> unused)
				     : value << unused >> unused;
}

static void fill_raw_data(struct raw_data *raw, const struct call_time *t,
			  const struct open_call *call, const struct pd_sample *entry,
			  const struct pd_sample *end)
{
	uint32_t types = (uint32_t)probe_field(&call->probe_event->probe.types, entry);
	uint64_t word;

	for (unsigned n = 0; n < PD_CALL_RETVAL; n++) {
		if (!pd_field_number(&call->probe_event->parts[n], &entry->raw, &word))
			continue;
		raw->parts[n] = types ? as_type(word, pd_type_of(types, n)) : word;
		raw->present |= 1U << n;
	}
	if (end && end->time != entry->time && /* or else the two are one sample */
	    pd_field_number(&t->probe_events[call->probe_event->pair].parts[PD_CALL_RETVAL],
			    &end->raw, &word)) {
		raw->parts[PD_CALL_RETVAL] = as_type(word, pd_type_of(types, PD_CALL_RETVAL));
		raw->present |= 1U << PD_CALL_RETVAL;
	}
	if (!t->meta->foreign_payloads)
		return;
	for (unsigned n = 0; n < PD_CALL_PARTS; n++)
		raw->parts[n] = bswap_64(raw->parts[n]);
	raw->present = bswap_32(raw->present);
	raw->nested = bswap_64(raw->nested);
	raw->recursive = bswap_64(raw->recursive);
}

/* The call's name takes the place of the kernel's frames, which are the same for every one. */
static void name_system_call(struct call_time *t, const struct open_call *call, struct pd_sample *s)
{
	uint64_t user = 0;

	s->ip = syscall_symbols_address(&t->system_calls, t->meta, call->number, call->is_32_bit,
					&t->records);
	if (call->left_program) { /* its addresses would be looked up in the new one */
		s->callchain.count = s->stack.count = 0;
		s->user_regs = (struct pd_regs){ 0 };
	}
	while (user < s->callchain.count &&
	       pd_word(&s->callchain, user) != (uint64_t)PERF_CONTEXT_USER)
		user++;
	t->chain.size = 0;
	pd_put(&t->chain, (uint64_t[]){ (uint64_t)PERF_CONTEXT_KERNEL, s->ip }, 16);
	if (user < s->callchain.count)
		pd_put(&t->chain, s->callchain.data + 8 * user, 8 * (s->callchain.count - user));
	s->callchain = (struct pd_items){ t->chain.data, t->chain.size / 8 };
}

static void replace_word(const struct pd_items *words, uint64_t old, uint64_t new)
{
	for (uint64_t n = 0; n < words->count; n++)
		if (pd_word(words, n) == old)
			memcpy((unsigned char *)words->data + 8 * n, &new, sizeof(new));
}

/* A call that began in an outlined part goes by its function.  s lies in our copy of the entry. */
static void name_function(const struct open_call *call, struct pd_sample *s)
{
	if (s->ip == call->function)
		return;
	replace_word(&s->callchain, s->ip, call->function);
	replace_word(&s->user_regs.values, s->ip, call->function);
	s->ip = call->function;
}

uint64_t call_time_put(struct call_time *t, const struct open_call *call, int32_t tid,
		       const struct pd_sample *end)
{
	const struct perf_event_attr *attr = &t->attrs[call->probe_event->kind];
	struct pd_record rec = pd_record_at(call->entry.data);
	uint16_t mode = rec.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct raw_data raw = { .nested = call->nested, .recursive = call->recursive };
	uint64_t registers[64], time = end ? end->time : t->now;
	struct pd_sample s;

	if (call->lost_records != *t->open->lost_records) {
		t->open->losses.amounts[PD_LOSS_CALLS_LOST]++;
		return 0;
	}
	t->open->losses.amounts[end ? PD_LOSS_CALLS : PD_LOSS_UNTIMED]++;
	pd_parse_sample(call->event, &rec, &s);
	fill_raw_data(&raw, t, call, &s, end);
	new_event_fit(attr, &call->event->attr, &s, registers);
	if (call->probe_event->kind == CALL_SYSTEM) {
		name_system_call(t, call, &s);
		mode = PERF_RECORD_MISC_KERNEL;
	} else {
		name_function(call, &s);
	}
	if (call->frames.size && !call->left_program) {
		size_t start = t->records.size;

		pd_put(&t->records, call->frames.data, call->frames.size);
		memcpy(t->records.data + start + PD_PRIVATE_TIME_AT, &(uint64_t){ time - 1 }, 8);
	}
	pass_records(t);
	s.id = s.stream_id = t->ids[call->probe_event->kind];
	s.tid = tid;
	s.period = end ? MAX(time - MIN(s.time + call->excluded, time), 1) : 0;
	s.time = time;
	s.raw = (struct pd_items){ (unsigned char *)&raw,
				   call->nested ? sizeof(raw) : offsetof(struct raw_data, nested) };
	rec = pd_put_sample(&t->records, attr, mode, &s);
	t->records.size = 0;
	if (t->during) {
		during_offer(t->during, &rec, t->chunk, time, tid);
		during_note_call(t->during, tid, call->start, s.period);
	} else if (!t->has_filtered) {
		sink_push(t->next, &rec, t->chunk);
	}
	return s.period;
}

void call_time_free(struct call_time *t)
{
	syscall_symbols_free(&t->system_calls);
	free(t->records.data);
	free(t->chain.data);
}
