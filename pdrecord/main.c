/* pdrecord: from the kernel's sample buffers to a stream. */
#include <stdlib.h>
#include <unistd.h>

#include "common/stream/writer.h"
#include "pdrecord/describe/describe.h"
#include "pdrecord/event/setup.h"
#include "pdrecord/session.h"

static int dry_run(const struct options *opt, const struct target *target,
		   struct event_list *events, const struct pmus *pmus)
{
	struct pd_writer *out = pd_writer_open(opt->common.output, opt->common.level);
	struct pd_buffer header = { 0 };

	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].precise_max) /* what the kernel would be asked first */
			events->items[i].attr.precise_ip = 3;
	header_put(&header, opt, events, target, pmus);
	pd_write_records(out, header.data, header.size);
	pd_writer_close(out);
	free(header.data);
	return EXIT_SUCCESS;
}

/* All that is known of a running process comes from there, and so does our own tracefs. */
static void check_proc(const struct options *opt)
{
	if (access("/proc/self", F_OK) == 0)
		return;
	if (!opt->list &&
	    (opt->pids.count || opt->tids.count || opt->user || opt->runtimes || opt->calls.count))
		pd_fail("/proc is not mounted; run: mount -t proc proc /proc");
	pd_warn(
	    "/proc is not mounted, so tracepoints, the kernel's names and running processes are "
	    "missing; run: mount -t proc proc /proc");
}

static int record(const struct options *opt, const struct pmus *pmus)
{
	struct target target = target_of(opt);
	struct event_list events = event_list_of(opt, &target, pmus);
	int status = opt->dry_run ? dry_run(opt, &target, &events, pmus)
				  : session_run(opt, &target, &events, pmus);

	event_list_free(&events);
	target_free(&target);
	return status;
}

int main(int argc, char *argv[])
{
	struct options opt = options_parse(argc, argv);

	check_proc(&opt);

	struct pmus pmus = pmus_load();
	int status = opt.list ? !events_print(&pmus, opt.command) : record(&opt, &pmus);

	pmus_free(&pmus);
	options_free(&opt);
	return status;
}
