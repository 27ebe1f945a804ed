#include "pdrecord/remote_reader/cpu_reader.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "pdrecord/system/proc.h"
#include "pdrecord/system/rate_limit.h"
#include "pdrecord/system/scheduler.h"

enum {
	REAL_TIME_DELAY_MAX = PD_MILLISECOND,
	READING_SLICE =
	    PD_MILLISECOND, /* so that an ordinary reader keeps the CPU that it has won */

	/* Deep stacks, and events that are sampled every time, get a tenth of a CPU's time. */
	BUDGET_SHARE = 10,
	DEBT_MAX = 700 * PD_MILLISECOND,

	READINGS_MAX = 1024, /* that the main thread has not given back */
	DEEP_BYTES_MAX = 128 << 20,
};

/* What only the reader's own thread uses. */
struct state {
	struct cpu_reader *reader;
	int32_t own_pid;
	int totals_fd;
	int32_t stat_tid; /* the thread that was read last, and its open stat file */
	int stat_fd;
	struct scheduler_totals totals; /* as it last went to sleep */
	uint64_t slept, cpu_time;	/* the time then, and how much it had used */
	uint64_t quickest;		/* of the times from a sample until it ran */
	struct rate_limit budget;
	struct reading_cache *cache;

	struct pollfd *polled; /* one for each buffer, and then the eventfd */
	struct follower {
		struct ring_checkpoint at;
		struct pd_buffer joined;
	} * followers;

	struct reading *spares;
	size_t readings, deep_bytes; /* of all that it has made */
};

/* The samples of one thread that have woken the reader. */
struct wakeup {
	const struct event *event; /* of the last; NULL if there is none */
	struct pd_sample last;
	uint64_t first_time;
};

static uint64_t now_of(const struct state *s)
{
	return pd_clock_read(s->reader->context->opt->clock);
}

/* The last sample in a ring, if that is new and will be kept.  The main thread may be ahead. */
static void find_in_ring(struct state *s, size_t n, struct wakeup *w)
{
	struct cpu_buffer *buffer = s->reader->buffers.items[n];
	const struct event *event = buffer->owner->event;
	const struct pd_event *layout = s->reader->context->meta->events.items[event->index];
	struct follower *f = &s->followers[n];
	struct pd_sample sample;

	*w = (struct wakeup){ 0 };
	if (!buffer_catch_up(buffer, &f->at))
		return;
	for (uint64_t head = ring_head(&buffer->ring); ring_is_before(f->at.place, head);) {
		struct pd_record rec = ring_record(&buffer->ring, f->at.place, &f->joined);

		f->at.place += MAX(rec.size, PD_HEADER_SIZE);
		if (rec.type != PERF_RECORD_SAMPLE || !pd_parse_sample(layout, &rec, &sample))
			continue;

		bool is_kept = !event->thinning ||
			       thinner_take(&f->at.thinner, event->thinning, sample.period);

		if (sample.pid == s->own_pid)
			continue;
		if (!w->event || sample.tid != w->last.tid)
			w->first_time = sample.time;
		w->event = is_kept && sample.time > s->slept ? event : NULL;
		w->last = sample;
	}
}

/* A thread may be sampled for several events before it leaves the kernel. */
static struct wakeup find_wakeup(struct state *s)
{
	struct wakeup latest = { 0 }, found;

	for (size_t n = 0; n < s->reader->buffers.count; n++) {
		if (!s->polled[n].revents)
			continue;
		find_in_ring(s, n, &found);
		if (!found.event)
			continue;
		if (latest.event && latest.last.tid == found.last.tid)
			latest.first_time = found.first_time =
			    MIN(latest.first_time, found.first_time);
		if (!latest.event || found.last.time > latest.last.time)
			latest = found;
	}
	return latest;
}

static struct reading *take_spare(struct state *s)
{
	s->spares = s->spares ? s->spares : atomic_exchange(&s->reader->spent, NULL);
	if (!s->spares && s->readings < READINGS_MAX && s->deep_bytes < DEEP_BYTES_MAX) {
		s->readings++;
		return pd_alloc(1, sizeof(struct reading));
	}

	struct reading *spare = s->spares;

	s->spares = spare ? spare->next : NULL;
	return spare;
}

/* NULL if that process is not to be read. */
static const struct found_runtime *process_of(const struct reader_context *context, int32_t pid)
{
	const struct found_runtime *found =
	    pid > 0 && pid < PIDS_MAX ? context->processes[pid] : NULL;

	return !found && pid > 0 && context->reads_anyone ? &context->no_runtime : found;
}

/* NULL if there is nothing to read or to tell.  Sets *is_budgeted if that costs more than usual. */
static struct reading *read_thread(struct state *s, const struct wakeup *w, bool *is_budgeted)
{
	const struct options *opt = s->reader->context->opt;
	const struct found_runtime *found = process_of(s->reader->context, w->last.pid);
	const struct perf_event_attr *attr = &w->event->attr;
	struct reading *r = found && w->last.user_regs.abi ? take_spare(s) : NULL;

	if (!r)
		return NULL;
	reading_clear(r);
	r->thread = (struct remote_thread){ w->last.pid, w->last.tid };
	r->first = w->first_time;
	r->last = w->last.time;

	bool is_deep = event_is_spaced(w->event) && call_graph_is_whole(&opt->call_graph) &&
		       deep_stack_is_likely(attr, &w->last);

	if (is_deep && rate_limit_debt(&s->budget, r->last) > DEBT_MAX) {
		r->failure = PD_LOSS_OVER_BUDGET;
		return r;
	}
	if (found->process)
		reading_add_frames(r, s->cache, found, attr, &w->last);
	if (!is_deep)
		return r;
	s->deep_bytes -= r->deep.bytes.capacity;
	reading_add_deep_stack(r, s->cache, attr, &w->last);
	s->deep_bytes += r->deep.bytes.capacity;
	*is_budgeted = r->deep.bytes.size;
	return r;
}

/*
 * Whether the reader took the CPU before the sampled thread could go on.  The kernel counts the
 * delay from the reader's wakeup to its turn, which is mostly 0.  Had the thread gone on, the delay
 * would hold a whole further interrupt, and the quickest way from a sample to the reader has two.
 * A real-time reader always comes before an ordinary thread, though the kernel may first finish
 * what it is doing.
 */
static bool came_first(struct state *s, int32_t tid, uint64_t latency, uint64_t delay)
{
	s->quickest = MIN(s->quickest, latency);
	return delay <= s->quickest / 2 ||
	       (s->reader->is_real_time && delay <= REAL_TIME_DELAY_MAX &&
		!scheduler_is_real_time(tid));
}

static struct proc_stat stat_of(struct state *s, struct remote_thread thread)
{
	if (s->stat_tid != thread.tid) {
		close(s->stat_fd);
		s->stat_fd = proc_open(thread.pid, thread.tid, "stat");
	}

	struct proc_stat stat = proc_stat_read(s->stat_fd);

	s->stat_tid = stat.state ? thread.tid : 0;
	return stat;
}

/*
 * The check of a reading.  The thread has stood still since its sample if the reader took the CPU
 * straight from it, has kept that CPU, and the thread has not been moved to another.
 */
static bool stood_still(struct state *s, struct reading *r, uint64_t woke)
{
	struct proc_stat thread = stat_of(s, r->thread);
	struct scheduler_totals before = s->totals;

	s->totals = scheduler_read_totals(s->totals_fd);
	r->ended = now_of(s);

	uint64_t delay =
	    before.delay == PD_NEVER ? woke - r->first : s->totals.delay - before.delay;

	r->held = thread.state == 'R' ? r->ended - r->first - MIN(delay, woke - r->first) : 0;
	return thread.state && thread.fields[PROC_LAST_CPU] == (uint64_t)s->reader->cpu &&
	       s->totals.switches == before.switches + 1 &&
	       came_first(s, r->thread.tid, woke - r->first, delay);
}

static void answer_wakeup(struct state *s, uint64_t woke)
{
	struct wakeup w = find_wakeup(s);
	bool is_budgeted = false,
	     is_in_time = woke - w.first_time < 2 * (uint64_t)REAL_TIME_DELAY_MAX;
	bool needs_slice = w.event && is_in_time && !s->reader->is_real_time;

	if (needs_slice)
		scheduler_ask_slice(READING_SLICE);

	struct reading *r = w.event && is_in_time ? read_thread(s, &w, &is_budgeted) : NULL;

	if (r && stood_still(s, r, woke)) {
		reading_push(&s->reader->done, r);
	} else if (r) {
		r->next = s->spares;
		s->spares = r;
	}
	if (needs_slice)
		scheduler_ask_slice(SHORTEST_SLICE);
	if (needs_slice || !r)
		s->totals = scheduler_read_totals(s->totals_fd);
	s->slept = now_of(s);
	for (size_t n = 0; n < s->reader->buffers.count; n++)
		is_budgeted |= s->polled[n].revents &&
			       !event_is_spaced(s->reader->buffers.items[n]->owner->event);

	uint64_t used = pd_clock_read(CLOCK_THREAD_CPUTIME_ID);

	if (is_budgeted)
		rate_limit_spend(&s->budget, woke, BUDGET_SHARE * (used - s->cpu_time));
	s->cpu_time = used;
}

/*
 * A rest is long, so that samples are read in runs.  The first after each short pause would
 * favour those that follow a gap.  False if the reader is to stop.
 */
static bool await_samples(struct state *s)
{
	struct cpu_reader *r = s->reader;
	size_t count = r->buffers.count;

	if (rate_limit_debt(&s->budget, s->slept) > DEBT_MAX && r->resting_until <= s->slept)
		r->resting_until = s->slept + DEBT_MAX / 4;

	uint64_t rest = r->resting_until - MIN(r->resting_until, s->slept);

	for (size_t n = 0; n < count; n++) {
		const struct cpu_buffer *buffer = r->buffers.items[n];
		bool listens = !rest || event_is_spaced(buffer->owner->event);

		s->polled[n] = (struct pollfd){ listens ? buffer->listener : -1, POLLIN, 0 };
	}
	s->polled[count] = (struct pollfd){ r->context->stop, POLLIN, 0 };
	poll(s->polled, count + 1, rest ? (int)(MIN(rest, DEBT_MAX) / PD_MILLISECOND) + 1 : -1);
	return !s->polled[count].revents;
}

static void free_readings(struct reading *list)
{
	for (struct reading *next; list; list = next) {
		next = list->next;
		reading_free(list);
	}
}

static void *run(void *reader)
{
	struct cpu_reader *r = reader;
	struct state s = { .reader = r,
			   .own_pid = getpid(),
			   .stat_fd = -1,
			   .quickest = PD_NEVER,
			   .totals_fd = scheduler_open_totals(),
			   .cache = reading_cache_new(),
			   .polled = pd_alloc(r->buffers.count + 1, sizeof(*s.polled)),
			   .followers = pd_alloc(r->buffers.count, sizeof(*s.followers)) };

	r->is_real_time = scheduler_ask_real_time();
	if (!r->is_real_time)
		scheduler_ask_slice(SHORTEST_SLICE);
	r->has_started = true;
	answer_wakeup(&s, now_of(&s)); /* which finds none, and takes the first totals */
	while (await_samples(&s)) {
		r->busy_since = now_of(&s);
		answer_wakeup(&s, r->busy_since);
		r->busy_since = 0;
	}
	free_readings(s.spares);
	free_readings(atomic_exchange(&r->spent, NULL));
	free_readings(atomic_exchange(&r->done, NULL));
	for (size_t n = 0; n < r->buffers.count; n++)
		free(s.followers[n].joined.data);
	free(s.followers);
	free(s.polled);
	reading_cache_free(s.cache);
	close(s.totals_fd);
	close(s.stat_fd);
	return NULL;
}

/* The caller frees it. */
static cpu_set_t *only_cpu(int cpu, size_t *size)
{
	*size = CPU_ALLOC_SIZE((size_t)cpu + 1);

	cpu_set_t *cpus = pd_alloc(1, *size);

	CPU_SET_S((size_t)cpu, *size, cpus);
	return cpus;
}

/* It begins with every signal blocked, so that they all go to the other threads. */
void cpu_reader_start(struct cpu_reader *r)
{
	pthread_attr_t attr;
	sigset_t all, before;
	size_t size;
	cpu_set_t *cpus = only_cpu(r->cpu, &size);

	pthread_attr_init(&attr);
	pthread_attr_setaffinity_np(&attr, size, cpus);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	r->has_thread = pthread_create(&r->thread, &attr, run, r) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attr);
	free(cpus);
}

/* Its own CPU may be taken for good, so it is brought to ours to end. */
bool cpu_reader_join(struct cpu_reader *r)
{
	struct timespec limit = { 0 };
	size_t size;

	if (!r->has_thread)
		return true;

	cpu_set_t *cpus = only_cpu(MAX(sched_getcpu(), 0), &size);

	pthread_setaffinity_np(r->thread, size, cpus);
	free(cpus);
	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_sec++;
	return pthread_timedjoin_np(r->thread, NULL, &limit) == 0;
}
