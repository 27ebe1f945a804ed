/* pdrecord: from the kernel's sample buffers to a stream. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pdrecord/command.h"
#include "pdrecord/header.h"
#include "pdrecord/kernel.h"
#include "pdrecord/output.h"
#include "pdrecord/tasks.h"

enum { ROUND_MS = 100 }; /* the longest that a record waits in a ring */

static bool is_standard_output(const char *path)
{
	struct stat named, standard;

	return !path || strcmp(path, "-") == 0 ||
	       (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
		!S_ISCHR(named.st_mode) && named.st_dev == standard.st_dev &&
		named.st_ino == standard.st_ino);
}

/* Until a signal, the end of the command (which may be NULL), or that of the processes of -p. */
static void record(struct output *out, struct counters *set, const struct target *target,
		   struct command *command, const sigset_t *waiting)
{
	while (!signals_stop_request().signal && !(command && command_has_ended(command)) &&
	       (set->live.count || target->kind != TARGET_PROCESSES)) {
		counters_wait(set, ROUND_MS, waiting);
		output_round(out, set);
	}
	counters_disable(set);
	output_round(out, set);
}

int main(int argc, char *argv[])
{
	struct options opt = options_parse(argc, argv);
	struct target target = target_of(&opt);
	struct event_list events = event_list_of(&opt, &target);
	struct command command = { 0 };

	/* Fork first, so that the command inherits none of our descriptors, limits or handlers. */
	if (opt.command)
		command = command_prepare(opt.command, is_standard_output(opt.common.output));
	if (target.kind == TARGET_COMMAND)
		target_set_command(&target, command.pid);

	struct output out = output_open(&opt.common);
	sigset_t waiting = signals_catch();
	struct counters set = counters_open(&events, &target, opt.ring_pages);

	header_put(&out.records, &events, &target, opt.argv);
	kernel_put(&out.records, &events);
	counters_enable(&set);
	tasks_put(&out.records, &target, &events);
	output_flush(&out);
	if (opt.command)
		command_start(&command);
	else if (isatty(STDERR_FILENO))
		pd_warn("recording; press Ctrl-C to stop");

	record(&out, &set, &target, opt.command ? &command : NULL, &waiting);
	output_close(&out, &set, events.items);
	counters_close(&set);

	int status = opt.command ? command_finish(&command, signals_stop_request()) : EXIT_SUCCESS;
	event_list_free(&events);
	target_free(&target);
	options_free(&opt);
	return status;
}
