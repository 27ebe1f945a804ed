/*
 * Each run has a new process and new counters.  perf's format knows no runs, so the stream has one
 * round with their means, and the rest follows that round's own fields, as pd-stream(5) says.
 */
#include "pdrecord/stat/repeat.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "pdrecord/stat/stat.h"

enum { ELAPSED, USER, SYSTEM, TIMES };
enum { BILLION = 1000000000, SPREADS_MAX = 8000 /* what fits in a record */ };

/* Welford's running mean, and sum of squared distances from it. */
struct moments {
	double mean, squares;
};

struct repeat {
	const struct options *opt;
	struct event_list *events;
	struct target *target;
	uint64_t runs;
	struct counter_value *sums; /* as stat_read() gives them */
	struct moments *counts;	    /* by event */
	struct moments times[TIMES];
	struct rusage usage; /* of our children, before this run */
	sigset_t mask;	     /* these two are as we got them, and as each run gets them */
	struct rlimit files;
};

struct repeat *repeat_new(const struct options *opt, struct event_list *events,
			  struct target *target)
{
	struct repeat *r = pd_alloc(1, sizeof(*r));

	if (opt->repeat && event_list_declared(events).count > SPREADS_MAX)
		pd_misuse("-r takes at most %d events", SPREADS_MAX);
	*r = (struct repeat){ .opt = opt,
			      .events = events,
			      .target = target,
			      .counts = pd_alloc(events->count, sizeof(*r->counts)) };
	getrusage(RUSAGE_CHILDREN, &r->usage);
	pthread_sigmask(SIG_SETMASK, NULL, &r->mask);
	getrlimit(RLIMIT_NOFILE, &r->files);
	return r;
}

static void moments_add(struct moments *m, double value, uint64_t count)
{
	double distance = value - m->mean;

	m->mean += distance / (double)count;
	m->squares += distance * (value - m->mean);
}

/* The standard error of the mean, in billionths of it. */
static uint64_t moments_spread(const struct moments *m, uint64_t count)
{
	if (count < 2 || m->mean <= 0)
		return 0;
	return (uint64_t)(BILLION * sqrt(m->squares / (double)(count - 1) / (double)count) /
			  m->mean);
}

static double nanoseconds_between(struct timeval from, struct timeval to)
{
	return (double)(to.tv_sec - from.tv_sec) * BILLION +
	       (double)(to.tv_usec - from.tv_usec) * 1000;
}

static void note_run(struct repeat *r, const struct counters *set, uint64_t elapsed)
{
	size_t places = stat_places(r->target);
	struct counter_value *readings = stat_read(r->events, set, r->target);
	struct rusage usage = r->usage;

	if (!r->runs++)
		r->sums = pd_alloc(r->events->count * places, sizeof(*r->sums));
	for (size_t event = 0; event < r->events->count; event++) {
		struct counter_value all = { 0 };

		for (size_t i = event * places; i < (event + 1) * places; i++) {
			counter_value_add(&r->sums[i], &readings[i]);
			counter_value_add(&all, &readings[i]);
		}
		moments_add(
		    &r->counts[event],
		    all.running ? (double)all.value * (double)all.enabled / (double)all.running : 0,
		    r->runs);
	}
	free(readings);
	getrusage(RUSAGE_CHILDREN, &usage);
	moments_add(&r->times[ELAPSED], (double)elapsed, r->runs);
	moments_add(&r->times[USER], nanoseconds_between(r->usage.ru_utime, usage.ru_utime),
		    r->runs);
	moments_add(&r->times[SYSTEM], nanoseconds_between(r->usage.ru_stime, usage.ru_stime),
		    r->runs);
	r->usage = usage;
}

static bool went_well(const struct command *command)
{
	return command->ended && !command->status && !signals_stop_request().signal;
}

bool repeat_is_due(const struct repeat *r, const struct counters *set,
		   const struct command *command)
{
	struct counter_value reading;

	if (r->runs + 1 >= r->opt->repeat || !went_well(command))
		return false;
	for (size_t i = 0; i < set->all.count; i++)
		if (!counter_read(&set->all.items[i], &reading))
			return false;
	return true;
}

void repeat_next(struct repeat *r, struct counters *set, struct command *command, uint64_t elapsed)
{
	sigset_t held;

	counters_disable(set);
	note_run(r, set, elapsed);
	counters_close(set);
	setrlimit(RLIMIT_NOFILE, &r->files);
	pthread_sigmask(SIG_SETMASK, &r->mask, &held);
	*command = command_prepare(r->opt->command, command->diverted, command->ignored);
	pthread_sigmask(SIG_SETMASK, &held, NULL);
	signals_catch(command->pid);
	if (r->target->kind == TARGET_COMMAND) {
		r->target->processes.count = r->target->threads.count = 0;
		target_set_command(r->target, command->pid);
	}
	*set = counters_open(r->events, r->target, r->opt, true);
}

static void put_extension(const struct repeat *r, struct pd_buffer *b)
{
	pd_put64(b, (uint64_t)r->times[USER].mean);
	pd_put64(b, (uint64_t)r->times[SYSTEM].mean);
	if (!r->opt->repeat)
		return;
	pd_put64(b, r->runs);
	for (size_t i = 0; i < TIMES; i++)
		pd_put64(b, moments_spread(&r->times[i], r->runs));
	for (size_t i = 0; i < event_list_declared(r->events).count; i++)
		pd_put64(b, moments_spread(&r->counts[i], r->runs));
}

void repeat_put(struct repeat *r, struct pd_buffer *b, const struct counters *set,
		const struct command *command, uint64_t elapsed)
{
	struct pd_buffer extension = { 0 };
	bool timed = command->ended || r->runs;

	if (!r->runs || went_well(command)) /* one that was cut short would spoil the mean */
		note_run(r, set, elapsed);
	if (r->runs < r->opt->repeat)
		pd_warn("-r: a run failed or was stopped, so the counts are of %ju of the %ju runs",
			(uintmax_t)r->runs, (uintmax_t)r->opt->repeat);
	for (size_t i = 0; i < r->events->count * stat_places(r->target); i++) {
		struct counter_value *sum = &r->sums[i];

		sum->value = (sum->value + r->runs / 2) / r->runs;
		sum->enabled /= r->runs;
		sum->running /= r->runs;
	}
	if (timed) /* the kernel tells a child's times only at its end */
		put_extension(r, &extension);
	stat_put_round(b, r->events, r->sums, r->target, (uint64_t)r->times[ELAPSED].mean,
		       &extension);
	free(extension.data);
}

void repeat_free(struct repeat *r)
{
	if (!r)
		return;
	free(r->sums);
	free(r->counts);
	free(r);
}
