/* Dumps the fields of a SAMPLE record, and the sample_id trailer of the others. */
#include "pdprint/dump/dump.h"

void dump_counts(struct pd_buffer *b, const struct pd_counts *counts)
{
	for (uint64_t n = 0; n < counts->values.count; n++) {
		const unsigned char *item = counts->values.data + n * counts->stride;

		dump_line(b, "read:");
		dump_unsigned(b, "value", pd_load64(item));
		if (counts->id)
			dump_unsigned(b, "id", pd_load64(item + counts->id));
		if (counts->enabled || counts->running) {
			dump_unsigned(b, "enabled", counts->enabled);
			dump_unsigned(b, "running", counts->running);
		}
	}
}

static const char *context_name(uint64_t word)
{
	static const struct {
		int64_t marker;
		const char *name;
	} contexts[] = { { -32, "hypervisor" },	    { -128, "kernel" }, { -512, "user" },
			 { -640, "user-deferred" }, { -2048, "guest" }, { -2176, "guest-kernel" },
			 { -2560, "guest-user" } };

	for (size_t i = 0; i < PD_COUNT(contexts); i++)
		if (contexts[i].marker == (int64_t)word)
			return contexts[i].name;
	return NULL;
}

void dump_callchain(struct pd_buffer *b, const struct pd_items *chain)
{
	dump_line(b, "callchain:");
	for (uint64_t n = 0; n < chain->count; n++) {
		const char *context = context_name(pd_word(chain, n));

		put_text(b, context ? " " : " 0x");
		if (context)
			put_text(b, context);
		else
			put_hex(b, pd_word(chain, n));
	}
}

static void dump_branches(struct pd_buffer *b, const struct pd_items *branches)
{
	for (uint64_t n = 0; n < branches->count; n++) {
		struct perf_branch_entry entry;

		memcpy(&entry, branches->data + n * sizeof(entry), sizeof(entry));
		dump_line(b, "branch:");
		dump_hex(b, "from", entry.from);
		dump_hex(b, "to", entry.to);
		dump_unsigned(b, "cycles", entry.cycles);
		dump_unsigned(b, "type", entry.type);
		put_text(b, entry.mispred ? " mispredicted" : "");
		put_text(b, entry.predicted ? " predicted" : "");
		put_text(b, entry.in_tx ? " in_tx" : "");
		put_text(b, entry.abort ? " abort" : "");
	}
}

static void dump_registers(struct pd_buffer *b, const char *lead, const struct pd_regs *regs,
			   uint64_t mask)
{
	if (!regs->abi)
		return;
	dump_line(b, lead);
	dump_unsigned(b, "abi", regs->abi);
	for (uint64_t n = 0; mask && n < regs->values.count; n++, mask &= mask - 1) {
		put_text(b, " r");
		put_signed(b, __builtin_ctzll(mask));
		put_text(b, "=0x");
		put_hex(b, pd_word(&regs->values, n));
	}
}

/* The fields that samples and trailers share. */
static void dump_identity(struct pd_buffer *b, uint64_t type, const struct pd_sample *s)
{
	if (type & PERF_SAMPLE_TID) {
		dump_signed(b, "pid", s->pid);
		dump_signed(b, "tid", s->tid);
	}
	if (type & PERF_SAMPLE_TIME) {
		dump_name(b, "time");
		put_seconds(b, s->time);
	}
	if (type & PERF_SAMPLE_CPU)
		dump_signed(b, "cpu", s->cpu);
	if (type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER))
		dump_unsigned(b, "id", s->id);
}

void dump_trailer(struct pd_buffer *b, const struct pd_event *event, const struct pd_sample *s)
{
	dump_line(b, "sample_id:");
	dump_identity(b, event->attr.sample_type, s);
}

void dump_sample(struct pd_buffer *b, const struct pd_event *event, const struct pd_sample *s)
{
	uint64_t type = event->attr.sample_type;
	const struct {
		uint64_t bits, value;
		const char *name;
		void (*dump)(struct pd_buffer *b, const char *name, uint64_t value);
	} numbers[] = {
		{ PERF_SAMPLE_IP, s->ip, "ip", dump_hex },
		{ PERF_SAMPLE_PERIOD, s->period, "period", dump_unsigned },
		{ PERF_SAMPLE_ADDR, s->addr, "addr", dump_hex },
		{ PERF_SAMPLE_STREAM_ID, s->stream_id, "stream_id", dump_unsigned },
		{ PERF_SAMPLE_WEIGHT, s->weight, "weight", dump_unsigned },
		{ PERF_SAMPLE_WEIGHT_STRUCT, s->weight, "weights", dump_hex },
		{ PERF_SAMPLE_DATA_SRC, s->data_src, "data_src", dump_hex },
		{ PERF_SAMPLE_TRANSACTION, s->transaction, "transaction", dump_hex },
		{ PERF_SAMPLE_PHYS_ADDR, s->phys_addr, "phys_addr", dump_hex },
		{ PERF_SAMPLE_CGROUP, s->cgroup, "cgroup", dump_unsigned },
		{ PERF_SAMPLE_DATA_PAGE_SIZE, s->data_page_size, "data_page_size", dump_unsigned },
		{ PERF_SAMPLE_CODE_PAGE_SIZE, s->code_page_size, "code_page_size", dump_unsigned },
		{ PERF_SAMPLE_STACK_USER, s->stack.count, "stack_bytes", dump_unsigned },
		{ PERF_SAMPLE_AUX, s->aux.count, "aux_bytes", dump_unsigned },
	};

	dump_unsigned(b, "event", event->index);
	dump_identity(b, type, s);
	for (size_t i = 0; i < PD_COUNT(numbers); i++)
		if (type & numbers[i].bits)
			numbers[i].dump(b, numbers[i].name, numbers[i].value);
	dump_counts(b, &s->counts);
	if (type & PERF_SAMPLE_CALLCHAIN)
		dump_callchain(b, &s->callchain);
	if (type & PERF_SAMPLE_RAW) {
		dump_line(b, "raw:");
		dump_bytes(b, s->raw.data, (size_t)s->raw.count);
	}
	dump_branches(b, &s->branches);
	dump_registers(b, "user_regs:", &s->user_regs, event->attr.sample_regs_user);
	dump_registers(b, "intr_regs:", &s->intr_regs, event->attr.sample_regs_intr);
}
