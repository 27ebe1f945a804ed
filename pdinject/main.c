/* pdinject: add to a recording what the kernel did not say. */
#include <stdlib.h>
#include <unistd.h>

#include "common/binary/elf_id.h"
#include "common/cli/options.h"
#include "pdinject/build_id/build_ids.h"
#include "pdinject/call/calls.h"
#include "pdinject/duration/ordered.h"
#include "pdinject/jit/jit.h"
#include "pdinject/jit/perf_maps.h"
#include "pdinject/wait/sched_stat.h"

struct options {
	struct pd_options common;
	bool build_ids, all_ids, sleeps, calls, jit;
	uint64_t during; /* or 0 */
	struct cache cache;
};

static const struct pd_option options[] = {
	{ "-b, --build-ids", "add the build-id of each binary that is hit", PD_FLAG(build_ids) },
	{ "--buildid-all", "add the build-id of each binary that is mapped, hit or not",
	  PD_FLAG(all_ids) },
	{ "--cache", "also copy it, kallsyms, the vDSO and perf maps into perf's cache",
	  PD_FLAG(cache.binaries) },
	{ "--kallsyms FILE", "cache FILE as the recorded kernel's symbols",
	  PD_TEXT(cache.kallsyms) },
	{ "--buildid-dir DIR", "the cache (default: ~/.debug)", PD_TEXT(cache.folder) },
	{ "-j, --jit", "name the code that jitdump files describe", PD_FLAG(jit) },
	{ "-s, --sched-stat", "charge each wait to the stack that began it", PD_FLAG(sleeps) },
	{ "--calls", "make each entry and its return one sample, with its duration",
	  PD_FLAG(calls) },
	{ "--during TIME", "keep only what happened within calls that took so long",
	  PD_DURATION(during, 0) },
};

static const struct pd_command command = {
	"usage: pdinject [-b] [-j] [-s] [--calls] [--cache] [OPTION...] [-i FILE] [-o FILE]\n"
	"Pass a recording on, adding what the kernel did not say.\n",
	options, PD_COUNT(options), .flags = PD_READS | PD_WRITES_STREAM
};

static struct options parse_options(int argc, char *argv[])
{
	struct options opt = { 0 };

	pd_parse_options(&command, &opt, argc, argv);
	if (opt.during && !opt.calls)
		pd_misuse("--during chooses among timed calls; add --calls");
	if (opt.cache.folder && !opt.cache.binaries && !opt.cache.kallsyms)
		pd_misuse("--buildid-dir says where --cache and --kallsyms write; add one of them");
	if (opt.cache.kallsyms && access(opt.cache.kallsyms, R_OK) != 0)
		pd_fail_errno("--kallsyms %s", opt.cache.kallsyms);
	opt.build_ids |= opt.all_ids || opt.cache.binaries || opt.cache.kallsyms;
	return opt;
}

struct last_step {
	struct pd_writer *out;
	struct build_ids *ids; /* or NULL */
};

static void push_last(void *context, const struct pd_record *rec, const struct pd_chunk *chunk)
{
	struct last_step *last = context;

	if (last->ids) {
		build_ids_pass(last->ids, rec, chunk);
		pd_writer_release_borrowed(last->out); /* the loan ends with this call */
	} else {
		pd_write(last->out, rec);
	}
}

/* What later steps know of the recording, after one that may add events. */
struct meta_tracker {
	struct pd_meta meta;
	const struct sink *next;
};

static void push_tracked(void *context, const struct pd_record *rec, const struct pd_chunk *chunk)
{
	struct meta_tracker *r = context;
	const char *problem =
	    rec->type == PERF_RECORD_SAMPLE ? NULL : pd_meta_update(&r->meta, rec);

	if (problem && rec->type == PD_RECORD_ATTR)
		pd_fail("cannot add an event: %s", problem);
	sink_push(r->next, rec, chunk);
}

/* The waits come first, as an entry or a return shows that its thread runs. */
static void add_durations(const struct options *opt, struct pd_reader *in,
			  struct loss_lookahead *ahead, struct meta_tracker *changed)
{
	const struct sink next = { push_tracked, changed };

	if (!opt->calls) {
		waits_charge(in, ahead, &next);
		return;
	}

	struct meta_tracker waited = { 0 };
	struct calls *calls = calls_new(in, ahead, opt->sleeps ? &waited.meta : &in->meta,
					&changed->meta, &next, opt->during);

	waited.next = &(struct sink){ calls_push, calls };
	if (opt->sleeps)
		waits_charge(in, ahead, &(struct sink){ push_tracked, &waited });
	else
		ordered_read(in, ahead, calls_take, calls);
	calls_finish(calls);
	pd_meta_free(&waited.meta);
}

static void inject(const struct options *opt, struct pd_reader *in, struct pd_writer *out)
{
	struct last_step last = { .out = out };
	struct meta_tracker changed = { 0 };
	struct loss_lookahead ahead = { 0 };
	bool adds_events = opt->sleeps || opt->calls;
	const struct pd_meta *meta = adds_events ? &changed.meta : &in->meta;

	pd_writer_follow(out, in);
	if (opt->build_ids)
		last.ids =
		    build_ids_new(in, meta, out, opt->all_ids,
				  opt->cache.binaries || opt->cache.kallsyms ? &opt->cache : NULL);

	const struct sink end = { push_last, &last };
	struct perf_maps *maps =
	    opt->cache.binaries ? perf_maps_new(meta, opt->cache.folder, &end) : NULL;
	const struct sink *after_jit = maps ? &(struct sink){ perf_maps_push, maps } : &end;
	struct jit *jit = opt->jit ? jit_new(in, meta, after_jit) : NULL;

	changed.next = jit ? &(struct sink){ jit_push, jit } : after_jit;
	if (adds_events)
		add_durations(opt, in, &ahead, &changed);
	else if (jit || maps)
		for (struct pd_record rec; pd_read(in, &rec);)
			sink_push(changed.next, &rec, in->chunk);
	else if (last.ids)
		build_ids_copy(last.ids);
	else
		for (struct pd_record rec; pd_read(in, &rec);)
			pd_pass(out, &rec);
	lookahead_finish(&ahead, in->name);
	if (jit)
		jit_finish(jit);
	if (maps)
		perf_maps_finish(maps);
	if (last.ids)
		build_ids_finish(last.ids);
	pd_meta_free(&changed.meta);
}

int main(int argc, char *argv[])
{
	struct options opt = parse_options(argc, argv);
	char *usual_cache = pd_build_id_cache();
	struct pd_writer *out = pd_writer_open(opt.common.output, opt.common.level);
	struct pd_reader *in = pd_reader_open(opt.common.input, opt.common.force);

	opt.cache.folder = opt.cache.folder ? opt.cache.folder : usual_cache;
	inject(&opt, in, out);
	free(usual_cache);
	return pd_filter_close(in, out);
}
