/*
 * Open events on the known threads, then scan /proc for new ones until two scans in a row find none
 * missed.  A new thread may or may not have inherited the events, so if one appears, all is closed
 * and opened again with a switch log (inheritance.c).  Threads that are not in the log then get
 * events of their own.
 */
#include "pdrecord/counter/attach.h"

#include <poll.h>
#include <stdlib.h>

#include "common/base/message.h"

enum {
	SCANS_MAX = 64,
	STARTS_MAX = 16,
	CLONE_MS = 2, /* for a thread that was half made during a scan to show in /proc */
};

struct attachment {
	const struct attacher *attacher;
	struct target *target;
	struct switch_log *switch_log; /* NULL if nothing is inherited */
	struct id_set undecided;       /* new threads that have not run yet */
};

static void open_all(const struct attachment *c, const struct id_set *threads)
{
	for (size_t i = 0; i < threads->count; i++) {
		c->attacher->open(c->attacher->context, threads->items[i]);
		if (c->switch_log)
			switch_log_add(c->switch_log, threads->items[i]);
	}
}

/* The new threads that lack some events or all.  The last scan leaves none undecided. */
static struct id_set find_missed(struct attachment *c, bool last)
{
	struct id_set fresh = target_rescan(c->target), missed = { 0 };

	id_set_add_all(&fresh, &c->undecided);
	c->undecided.count = 0;
	for (size_t i = 0; i < fresh.count; i++) {
		int tid = fresh.items[i];
		bool decided = !c->switch_log || last || target_thread_has_run(tid);

		if (!c->switch_log || !switch_log_has_thread(c->switch_log, tid))
			id_set_add(decided ? &missed : &c->undecided, tid);
	}
	free(fresh.items);
	return missed;
}

/* Scan until twice in a row no thread was missed; or, unless `fix_up`, until one was. */
static bool any_missed(struct attachment *c, bool fix_up)
{
	bool any = false;

	for (int scans = 1, clean = 0; scans <= SCANS_MAX && clean < 2 && (fix_up || !any);
	     scans++) {
		struct id_set missed = find_missed(c, scans == SCANS_MAX);

		if (fix_up)
			open_all(c, &missed);
		any |= missed.count > 0;
		clean = missed.count ? 0 : clean + 1;
		if (clean == 2 && c->undecided.count)
			clean--;
		if (clean == 1)
			poll(NULL, 0, CLONE_MS);
		free(missed.items);
	}
	return any;
}

/* Most processes start no thread in the meantime, so the first try has no switch log. */
bool attach(const struct attacher *attacher, struct target *target, const struct options *opt)
{
	struct attachment c = { .attacher = attacher, .target = target };

	open_all(&c, &target->threads);

	bool missed = any_missed(&c, opt->no_inherit);

	if (opt->no_inherit)
		return false;

	/* Samples that come twice can be told apart, but counts cannot: for those, begin again. */
	for (int starts = opt->stat ? STARTS_MAX : 1; missed && starts; starts--) {
		attacher->close_all(attacher->context);
		c.switch_log = switch_log_new(&target->online);
		c.undecided.count = 0;
		free(target_rescan(target).items);
		open_all(&c, &target->threads);
		missed = any_missed(&c, starts == 1);
		switch_log_free(c.switch_log);
	}
	free(c.undecided.items);
	if (missed && opt->stat)
		pd_warn("threads kept starting while we attached, so a few may count twice");
	return missed && !opt->stat;
}
