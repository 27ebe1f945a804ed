/* A perf_event_attr in words. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/record/event_name.h"
#include "pdprint/base/text.h"
#include "pdprint/header/header.h"

static const char types[] = "HARDWARE SOFTWARE TRACEPOINT HW_CACHE RAW BREAKPOINT";
static const char sample_bits[] =
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
    "WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE "
    "CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_bits[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_bits[] =
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP "
    "CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
static const char flag_bits[] =
    "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap "
    "comm freq inherit_stat enable_on_exec task watermark precise_ip precise_ip mmap_data "
    "sample_id_all exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user "
    "mmap2 comm_exec use_clockid context_switch write_backward namespaces ksymbol bpf_event "
    "aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap defer_callchain "
    "defer_output";

enum { PRECISE_IP_SHIFT = 15 };

static bool put_word(struct pd_buffer *out, const char *words, uint32_t number)
{
	for (; number && *words; number--) {
		words += strcspn(words, " ");
		words += *words == ' ';
	}
	pd_put(out, words, strcspn(words, " "));
	return *words;
}

/* Append the set bits' names, joined by '|'.  names has one for each bit, with blanks between. */
static void put_bit_names(struct pd_buffer *out, uint64_t bits, const char *names)
{
	for (; bits; bits &= bits - 1) {
		uint32_t bit = (uint32_t)__builtin_ctzll(bits);

		if (!put_word(out, names, bit))
			put_format(out, "BIT_%u", bit);
		if (bits & (bits - 1))
			put_char(out, '|');
	}
}

/* The bit-fields, numbered as they are declared, whichever end the compiler fills first. */
static uint64_t flags_of(const struct perf_event_attr *attr)
{
	const char *after_read_format = (const char *)&attr->read_format + sizeof(uint64_t);
	uint64_t word = pd_load64(after_read_format), flags = 0;

	for (unsigned bit = 0; bit < 64; bit++)
		flags |= (word >> (PD_HOST_BIG_ENDIAN ? 63 - bit : bit) & 1) << bit;
	return flags & ~(UINT64_C(3) << PRECISE_IP_SHIFT);
}

static void put_type(const struct pd_meta *meta, uint32_t type, struct pd_buffer *out)
{
	struct pd_cursor c = pd_feature(meta, PD_FEATURE_PMU_MAPPINGS);

	put_format(out, "type = %u (", type);
	if (!put_word(out, types, type)) {
		const char *name = "unknown PMU";

		for (uint32_t left = pd_u32(&c); left && !c.overrun; left--) {
			uint32_t number = pd_u32(&c);
			const char *pmu = pd_str(&c);

			name = number == type ? pmu : name;
		}
		put_text(out, name);
	}
	put_char(out, ')');
}

static void put_config(const struct perf_event_attr *attr, struct pd_buffer *out)
{
	/* On a machine with several core types, the upper half names the PMU. */
	char *name = pd_generic_event_name(attr->type, attr->config & UINT32_MAX);

	put_format(out, ", config = %#" PRIx64, (uint64_t)attr->config);
	if (name)
		put_format(out, " (%s)", name);
	free(name);
}

static void put_set(struct pd_buffer *out, const char *name, uint64_t bits, const char *names)
{
	if (!bits)
		return;
	put_format(out, ", %s = ", name);
	put_bit_names(out, bits, names);
}

static void put_numbers(const struct perf_event_attr *attr, struct pd_buffer *out)
{
	const struct {
		const char *name;
		uint64_t value;
		bool hex;
	} numbers[] = {
		{ "size", attr->size, false },
		{ "precise_ip", attr->precise_ip, false },
		{ attr->watermark ? "wakeup_watermark" : "wakeup_events", attr->wakeup_events,
		  false },
		{ "bp_type", attr->bp_type, false },
		{ "config1", attr->config1, true },
		{ "config2", attr->config2, true },
		{ "sample_regs_user", attr->sample_regs_user, true },
		{ "sample_stack_user", attr->sample_stack_user, false },
		{ "clockid", (uint32_t)attr->clockid, false },
		{ "sample_regs_intr", attr->sample_regs_intr, true },
		{ "aux_watermark", attr->aux_watermark, false },
		{ "sample_max_stack", attr->sample_max_stack, false },
		{ "aux_sample_size", attr->aux_sample_size, false },
		{ "sig_data", attr->sig_data, true },
	};

	for (size_t i = 0; i < PD_COUNT(numbers); i++)
		if (numbers[i].value)
			put_format(out, numbers[i].hex ? ", %s = %#" PRIx64 : ", %s = %" PRIu64,
				   numbers[i].name, numbers[i].value);
}

void attr_describe(const struct pd_meta *meta, const struct perf_event_attr *attr, bool all,
		   struct pd_buffer *out)
{
	put_type(meta, attr->type, out);
	put_config(attr, out);
	put_format(out, ", %s = %" PRIu64, attr->freq ? "sample_freq" : "sample_period",
		   (uint64_t)attr->sample_period);
	put_set(out, "sample_type", attr->sample_type, sample_bits);
	if (!all)
		return;
	put_set(out, "read_format", attr->read_format, read_bits);
	put_set(out, "branch_sample_type", attr->branch_sample_type, branch_bits);
	put_set(out, "flags", flags_of(attr), flag_bits);
	put_numbers(attr, out);
}
