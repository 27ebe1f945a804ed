#include "pdrecord/control.h"

#include <stdlib.h>

#include "pdrecord/counter/enable.h"
#include "pdrecord/target/signals.h"

/* A thread that was cloned meanwhile may have inherited the old state, so it is set twice. */
void control_disable(struct control *s, const char *name, bool disabled)
{
	if (!events_set_disabled(s->events, name, disabled) || (disabled && !s->has_begun))
		return;
	if (!s->has_begun) {
		s->begin(s->context);
		return;
	}
	events_apply_disabled(s->events, s->set);
	events_apply_disabled(s->events, s->set);
	if (s->pipeline)
		pipeline_note_enabling(s->pipeline);
	s->disabled_for = control_time_disabled(s);
	s->disabled_since = events_are_all_disabled(s->events) ? pd_clock_now() : 0;
}

uint64_t control_time_disabled(const struct control *s)
{
	return s->disabled_for + (s->disabled_since ? pd_clock_now() - s->disabled_since : 0);
}

/* Open waits are measured from the first time in a recording to the last. */
static void put_time(struct control *s)
{
	struct pd_buffer record = { 0 };

	sample_clock_put(s->clock, &record);
	queue_push(s->queue, &record, 0);
	free(record.data);
}

static void snapshot(struct control *s, const char *cause)
{
	if (s->opt->last) {
		pipeline_flush(s->pipeline);
		put_time(s);
		queue_ask(s->queue, window_save);
	} else {
		pd_warn("%s saves what --last keeps, and that was not given", cause);
	}
}

/* A command is acknowledged once it has had its effect, and the next is not read until then. */
static void run_commands(struct control *s, const struct names *names)
{
	struct control_command command;

	while (!s->owes_ack || queue_has_answered(s->queue)) {
		if (s->owes_ack)
			control_fd_acknowledge(&s->control);
		s->owes_ack = !s->told_to_stop && control_fd_next(&s->control, names, &command);
		if (!s->owes_ack)
			return;
		if (command.kind == CONTROL_ENABLE || command.kind == CONTROL_DISABLE)
			control_disable(s, command.argument, command.kind == CONTROL_DISABLE);
		else if (command.kind == CONTROL_SNAPSHOT)
			snapshot(s, "--control: snapshot");
		else if (command.kind == CONTROL_EVLIST)
			events_print_states(s->events);
		s->told_to_stop = command.kind == CONTROL_STOP;
	}
}

void control_poll(struct control *s)
{
	if (signals_take_snapshot_request())
		snapshot(s, "SIGUSR2");
	if (!s->opt->control)
		return;

	struct names names = events_control_names(s->events);

	run_commands(s, &names);
	names_free(&names);
}

void control_advance_window(struct control *s)
{
	uint64_t time = pd_clock_now();

	if (!window_wants_segment(s->opt, time - s->segment_began,
				  queue_pushed(s->queue) - s->segment_offset))
		return;
	pipeline_end_segment(s->pipeline);
	queue_ask(s->queue, window_end_segment);
	put_time(s);
	s->segment_began = time;
	s->segment_offset = queue_pushed(s->queue);
}
