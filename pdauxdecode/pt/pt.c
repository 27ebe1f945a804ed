/* Sets up the Intel PT decoder from AUXTRACE_INFO, and reports the gaps at the end. */
#include "pdauxdecode/pt/pt.h"

#include <inttypes.h>
#include <stdlib.h>

#include "pdauxdecode/auxtrace/decoder.h"
#include "pdauxdecode/pt/samples.h"

/* The words of the AUXTRACE_INFO record.  Those that are masks apply to the event's config. */
enum {
	INFO_TYPE,
	INFO_SHIFT,
	INFO_MULT,
	INFO_ZERO,
	INFO_HAS_ZERO,
	INFO_TSC_MASK,
	INFO_SNAPSHOTS = 8,
	INFO_MTC_PERIOD_MASK = 11,
	INFO_CTC_NUMERATOR,
	INFO_CTC_DENOMINATOR,
	INFO_NOMINAL_RATIO = 15,
	INFO_WORDS,
};

/* The CPUID feature is such as "GenuineIntel,6,142,9". */
static void find_errata(struct pt_config *config, const struct pd_meta *meta)
{
	static const char vendor[] = "GenuineIntel";
	char *at = (char *)pd_feature_text(meta, PD_FEATURE_CPUID);
	unsigned long numbers[3] = { 0 };

	if (strncmp(at, vendor, strlen(vendor)) != 0)
		return;
	at += strlen(vendor);
	for (size_t n = 0; n < PD_COUNT(numbers) && *at; n++)
		numbers[n] = strtoul(at + 1, &at, 10);
	config->cpu = (struct pt_cpu){ pcv_intel, (uint16_t)numbers[0], (uint8_t)numbers[1],
				       (uint8_t)numbers[2] };
	pt_cpu_errata(&config->errata, &config->cpu);
}

static void configure(struct pt *pt, const uint64_t info[INFO_WORDS],
		      const struct perf_event_attr *attr)
{
	uint64_t mask = info[INFO_MTC_PERIOD_MASK];

	pt->config = (struct pt_config){
		.size = sizeof(pt->config),
		.cpuid_0x15_eax = (uint32_t)info[INFO_CTC_DENOMINATOR],
		.cpuid_0x15_ebx = (uint32_t)info[INFO_CTC_NUMERATOR],
		.mtc_freq = mask ? (attr->config & mask) >> __builtin_ctzll(mask) & 15 : 0,
		.nom_freq = (uint8_t)info[INFO_NOMINAL_RATIO],
	};
	pt->snapshots = info[INFO_SNAPSHOTS];
	pt->has_kernel = !attr->exclude_kernel;
	find_errata(&pt->config, &pt->ctx->in->meta);
	if (info[INFO_HAS_ZERO] && attr->config & info[INFO_TSC_MASK] &&
	    attr->sample_type & PERF_SAMPLE_TIME)
		pt->clock = (struct pd_time_conv){ info[INFO_SHIFT] % 64, info[INFO_MULT],
						   info[INFO_ZERO], 0, UINT64_MAX };
}

static void *start(struct aux_context *ctx, struct pd_cursor c, uint64_t offset)
{
	const struct pd_meta *meta = &ctx->in->meta;
	uint64_t info[INFO_WORDS];

	for (size_t n = 0; n < INFO_WORDS; n++)
		info[n] = pd_u64(&c); /* old recordings have fewer */

	const struct pd_event *source =
	    synth_find_source(ctx->in, offset, info[INFO_TYPE], pt_decoder.name);

	if (!source)
		return NULL;

	struct pt *pt = pd_alloc(1, sizeof(*pt));

	*pt = (struct pt){ .ctx = ctx,
			   .spaces.files = { .meta = meta, .build_ids = &ctx->build_ids } };
	configure(pt, info, &source->attr);
	samples_declare_events(pt, source);
	if (pt->has_kernel)
		pd_warn(
		    "%s: the kernel's part of the trace is left out, as its code is not at hand; "
		    "record with -e intel_pt//u",
		    ctx->in->name);
	return pt;
}

static void learn(void *state, const struct pd_record *rec, uint64_t time)
{
	spaces_learn(&((struct pt *)state)->spaces, rec, time);
}

static struct flow *flow_of(struct pt *pt, const struct aux_data *data)
{
	while (pt->flows.count <= data->queue)
		*PD_PUSH(pt->flows) = NULL;

	struct flow **f = &pt->flows.items[data->queue];

	if (!*f) {
		*f = pd_alloc(1, sizeof(**f));
		**f =
		    (struct flow){ .pt = pt, .tail.position = data->position, .mode = ptem_64bit };
	}
	return *f;
}

static void decode(void *state, const struct aux_data *data)
{
	reassembly_add(flow_of(state, data), data);
}

static void report(const struct pt *pt)
{
	static const char *const texts[GAP_CAUSES] = {
		[GAP_OVERFLOW] = "the processor overflowed",
		[GAP_LOST_DATA] = "data was lost while recording; try a larger AUX area",
		[GAP_KERNEL] = "the kernel ran",
		[GAP_NO_CALL] = "a function returned whose call was not followed",
		[GAP_NO_CODE] = "there was no code for an address",
		[GAP_MISMATCH] = "the trace did not fit the code",
	};
	const char *name = pt->ctx->in->name;

	for (size_t n = 0; n < GAP_CAUSES; n++) {
		uint64_t count = pt->gaps[n] + (n == GAP_LOST_DATA ? pt->ctx->truncated : 0);

		if (count)
			pd_warn("%s: the trace has %" PRIu64 " gap%s where %s", name, count,
				count == 1 ? "" : "s", texts[n]);
	}
	pd_note("%s: decoded %" PRIu64 " instructions", name, pt->executed);
}

static void finish(void *state)
{
	struct pt *pt = state;

	for (size_t n = 0; n < pt->flows.count; n++) {
		struct flow *f = pt->flows.items[n];

		if (f)
			reassembly_finish(f);
		free(f);
	}
	free(pt->flows.items);
	report(pt);
	samples_free(pt);
	blocks_free(&pt->blocks);
	spaces_free(&pt->spaces);
	free(pt);
}

const struct aux_decoder pt_decoder = { .number = AUX_KIND_PT,
					.name = "Intel PT",
					.letters = "ibcregl",
					.on_request = true,
					.start = start,
					.learn = learn,
					.decode = decode,
					.finish = finish,
					.dump = dump_pt };
