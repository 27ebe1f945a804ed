#include "pdrecord/session.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pdrecord/control.h"
#include "pdrecord/counter/enable.h"
#include "pdrecord/describe/describe.h"
#include "pdrecord/stat/repeat.h"
#include "pdrecord/stat/stat.h"
#include "pdrecord/target/children.h"
#include "pdrecord/target/command.h"

enum { WAIT_MAX = 100 * PD_MILLISECOND };
enum { SAVE_CHECK = PD_MILLISECOND }; /* while a snapshot's acknowledgement is due */
enum { CPU_CHECK = 1000 * PD_MILLISECOND };

struct session {
	const struct options *opt;
	struct target *target;
	struct event_list *events;
	struct command command; /* its pid is 0 if there is none */
	struct children *children;
	struct counters set;
	struct buffers buffers;
	struct sample_clock clock;
	struct queue *queue;
	struct repeat *repeat; /* NULL unless --stat writes only a final round */
	struct pd_buffer records;
	sigset_t waiting;
	struct control control; /* which has the pipeline */
	bool has_failed;	/* the output has, so the events are off */

	/*
	 * On the monotonic clock.  Counting began at `start`; the others are when things are due.
	 */
	uint64_t start, begin, tick, end, cpu_check, pass;
};

static bool is_standard_output(const char *path)
{
	struct stat named, standard;

	return !path || strcmp(path, "-") == 0 ||
	       (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
		!S_ISCHR(named.st_mode) && named.st_dev == standard.st_dev &&
		named.st_ino == standard.st_ino);
}

/* How large the rings may be shows only once the events are open, and their dumps depend on it. */
static void open_events(struct session *s)
{
	for (bool again = false;; again = true) {
		s->set = counters_open(s->events, s->target, s->opt, again);
		s->buffers = buffers_map(&s->set, s->opt);
		if (!buffers_fit_dumps(&s->buffers, &s->set))
			return;
		buffers_unmap(&s->buffers);
		counters_take_back(&s->set);
	}
}

static void open_pipeline(struct session *s)
{
	struct capture borrowed = { s->opt,  s->events,	  s->target,
				    &s->set, &s->buffers, .clock = &s->clock };

	s->control.pipeline = s->buffers.count ? pipeline_new(borrowed, s->queue) : NULL;
}

static void close_pipeline(struct session *s)
{
	if (s->control.pipeline)
		pipeline_finish(s->control.pipeline);
	buffers_unmap(&s->buffers);
}

static void enable(struct session *s)
{
	s->control.has_begun = true;
	counters_enable(&s->set, false);
	s->start = pd_clock_now();
	if (s->opt->delay) /* a thread that was cloned meanwhile may have inherited them disabled */
		counters_enable(&s->set, false);
	s->begin = PD_NEVER;
	s->tick = s->opt->interval ? s->start + s->opt->interval : PD_NEVER;
	s->end = s->opt->duration ? s->start + s->opt->duration : PD_NEVER;
}

static void begin_late(void *session)
{
	struct session *s = session;

	enable(s);
	if (!s->opt->stat)
		pipeline_note_enabling(s->control.pipeline);
}

/* Tasks are described only once the kernel reports changes, so that none falls in between. */
static void describe(struct session *s, const struct pmus *pmus)
{
	header_put(&s->records, s->opt, s->events, s->target, pmus);
	if (s->opt->stat) {
		stat_put_start(&s->records, s->target, s->opt->interval);
	} else {
		buffers_announce(&s->buffers, &s->set, &s->records);
		kernel_put(&s->records, s->events);
		sample_clock_put_epoch(&s->clock, &s->records);
	}
	if (s->opt->last)
		queue_divert(s->queue, window_new(s->opt, s->events, &s->records));
	queue_push(s->queue, &s->records, 0);
	counters_enable(&s->set, true);
	if (!s->opt->delay)
		enable(s);
	if (s->opt->stat)
		return;
	pipeline_describe(s->control.pipeline);
	if (!s->opt->delay)
		pipeline_note_enabling(s->control.pipeline);
	bpf_put(&s->records, s->events);
	queue_push(s->queue, &s->records, 0);
}

static void put_counts(struct session *s)
{
	uint64_t elapsed = s->start ? pd_clock_now() - s->start : 0;

	if (!s->opt->interval)
		elapsed -= MIN(elapsed, control_time_disabled(&s->control));
	if (s->repeat) {
		repeat_put(s->repeat, &s->records, &s->set, &s->command, elapsed);
	} else {
		struct counter_value *sums = stat_read(s->events, &s->set, s->target);

		stat_put_round(&s->records, s->events, sums, s->target, elapsed, NULL);
		free(sums);
	}
	queue_push(s->queue, &s->records, 0);
}

static bool have_tasks_ended(const struct session *s)
{
	if (s->target->kind != TARGET_PROCESSES && s->target->kind != TARGET_THREADS)
		return false;
	if (s->opt->stat)
		return !target_is_alive(s->target);
	return s->events->items->on_whole_cpus ? pipeline_has_no_tasks(s->control.pipeline)
					       : !s->set.live.count;
}

/* If the output has failed, the command runs on unwatched for as long as it would have. */
static bool is_over(struct session *s)
{
	if (!s->has_failed && queue_has_failed(s->queue)) {
		s->has_failed = true;
		counters_disable(&s->set);
	}
	if (s->control.told_to_stop || signals_stop_request().signal)
		return true;
	if (s->command.pid ? command_has_ended(&s->command) : s->has_failed)
		return true;
	return have_tasks_ended(s);
}

/*
 * -C names its CPUs, and a task's counts are tied to none.  The kernel ends a whole CPU's events as
 * it goes offline, but not those of tasks.
 */
static void check_cpus(struct session *s)
{
	bool is_on_cpus = s->target->kind == TARGET_CPUS;

	if (s->cpu_check == PD_NEVER || (s->opt->stat && !is_on_cpus))
		return;

	int cpu = s->opt->cpus ? -1 : target_new_cpu(s->target);

	if (cpu < 0 && (is_on_cpus || s->events->items->on_whole_cpus))
		cpu = target_returned_cpu(s->target);
	if (cpu >= 0)
		pd_warn("CPU %d came online after the recording began, so what runs there is left "
			"out; record again",
			cpu);
	s->cpu_check = cpu >= 0 ? PD_NEVER : pd_clock_now() + CPU_CHECK;
}

static void await_work(struct session *s, uint64_t timeout)
{
	const struct control *control = &s->control;
	uint64_t now = pd_clock_now(), due = MIN(MIN(s->begin, s->tick), MIN(s->end, s->pass));

	if (control->owes_ack)
		due = MIN(due, now + SAVE_CHECK);
	else if (control->control.due)
		due = MIN(due, control->control.due);
	counters_wait(&s->set, control->owes_ack ? -1 : control->control.in,
		      due > now ? MIN(due - now, timeout) : 0, &s->waiting);
}

/* Counts run from the start, so a later round makes up for one that is left out. */
static void tick(struct session *s, uint64_t now)
{
	if (queue_size(s->queue) < s->opt->queue_bytes)
		put_counts(s);
	s->tick = now + s->opt->interval - (now - s->tick) % s->opt->interval;
}

/* True if it ended because the time was up, or it was told to. */
static bool run(struct session *s)
{
	uint64_t timeout = MIN(WAIT_MAX, buffers_timeout(&s->buffers, &s->set));

	while (!is_over(s)) {
		await_work(s, timeout);

		uint64_t now = pd_clock_now();

		if (now >= s->end)
			return true;
		if (now >= s->begin)
			control_disable(&s->control, "", false);
		control_poll(&s->control);
		if (now >= s->cpu_check)
			check_cpus(s);
		if (s->start && now > s->start)
			children_watch(s->children, now - s->start);
		if (now >= s->tick)
			tick(s, now);
		s->pass = s->control.pipeline ? pipeline_pass(s->control.pipeline) : PD_NEVER;
		if (s->opt->last)
			control_advance_window(&s->control);
	}
	if (s->control.owes_ack)
		control_fd_acknowledge(&s->control.control);
	return s->control.told_to_stop;
}

static void run_again(struct session *s)
{
	uint64_t elapsed = pd_clock_now() - s->start;

	close_pipeline(s);
	repeat_next(s->repeat, &s->set, &s->command, elapsed);
	s->buffers = buffers_map(&s->set, s->opt);
	open_pipeline(s);
	enable(s);
	if (command_start(&s->command))
		run(s);
}

/* False if an event failed on the way. */
static bool finish(struct session *s)
{
	bool whole = counters_kept_place(&s->set);

	counters_disable(&s->set);
	check_cpus(s);
	if (!s->start)
		pd_warn("the recording ended before %s",
			s->opt->delay == PD_NEVER ? "it was enabled" : "the delay of -D was over");
	if (s->opt->stat) {
		put_counts(s);
		stat_report(s->events, &s->set);
	}
	close_pipeline(s);
	sample_clock_close(&s->clock);
	children_finish(s->children);
	counters_close(&s->set);
	repeat_free(s->repeat);
	free(s->records.data);
	return whole;
}

static void prepare(struct session *s)
{
	const struct options *opt = s->opt;
	struct control_fd control = control_fd_open(opt->control);

	for (const struct event *e = s->events->items; e < s->events->items + s->events->count; e++)
		if (opt->last && e->has_aux)
			pd_misuse("--last cannot keep the trace of %s", e->base_name);

	/* Fork first, so that the command inherits none of our descriptors, limits or handlers. */
	if (opt->command)
		s->command = command_prepare(opt->command, is_standard_output(opt->common.output),
					     signals_ignored());
	if (s->target->kind == TARGET_COMMAND)
		target_set_command(s->target, s->command.pid);
	s->queue = queue_new(opt);
	s->repeat = opt->stat && !opt->interval ? repeat_new(opt, s->events, s->target) : NULL;
	s->waiting = signals_catch(s->command.pid);
	s->children = children_find(s->target, opt);
	open_events(s);
	if (opt->delay)
		events_set_disabled(s->events, "", true);
	queue_start(s->queue); /* with a second thread, making room for descriptors is slow */
	s->clock = sample_clock_open(opt);
	s->control = (struct control){ opt,	 s->events, &s->set,	&s->clock,   NULL,
				       s->queue, control,   begin_late, .context = s };
	open_pipeline(s);
}

int session_run(const struct options *opt, struct target *target, struct event_list *events,
		const struct pmus *pmus)
{
	struct session s = {
		opt, target, events, .begin = PD_NEVER, .tick = PD_NEVER, .end = PD_NEVER
	};

	prepare(&s);
	describe(&s, pmus);
	queue_release(s.queue);

	if (opt->command && !command_start(&s.command)) {
		queue_abandon(s.queue);
		finish(&s);
		queue_close(s.queue);
		return s.command.status;
	}
	if (!opt->command && isatty(STDERR_FILENO) && !opt->duration)
		pd_warn("recording; press Ctrl-C to stop");
	if (opt->delay && opt->delay != PD_NEVER)
		s.begin = pd_clock_now() + opt->delay;

	bool timed_out = run(&s) && !(opt->command && command_has_ended(&s.command));

	while (s.repeat && repeat_is_due(s.repeat, &s.set, &s.command))
		run_again(&s);

	bool whole = finish(&s);
	int status = opt->command ? command_finish(&s.command, signals_stop_request()) : 0;
	enum queue_result written = queue_close(s.queue);

	if (written == QUEUE_READER_GONE)
		signals_die_of_pipe();
	return !whole || written == QUEUE_FAILED ? EXIT_FAILURE : timed_out ? EXIT_SUCCESS : status;
}
