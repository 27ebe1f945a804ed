/*
 * A mangled name may refer to its own parts, so the result can be exponentially longer.  It is
 * bounded in size and in time by jumping out of libiberty, which is safe because the callback
 * functions keep all their state on the stack.
 */
#include "pdhist/demangle/display_name.h"

#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdhist/base/jobs.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>
#include <stdatomic.h>

enum {
	MANGLED_MAX = 64 << 10,
	PLAIN_MAX = 256 << 10,
	TIMEOUT_NS = 100000000,
	SHORT_NAME = 100,     /* too short to take long */
	ORDINARY_NAME = 1000, /* fits on any stack */
};

struct request {
	const char *name;
	size_t length;
	int options;
	char *plain; /* of PLAIN_MAX bytes */
	size_t size;
	bool done, too_large, no_stack;
	sigjmp_buf escape;
};

static void append(const char *text, size_t size, void *context)
{
	struct request *request = context;

	if (request->size + size > PLAIN_MAX)
		siglongjmp(request->escape, 1);
	memcpy(request->plain + request->size, text, size);
	request->size += size;
}

static void on_timer(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	if (info->si_code == SI_TIMER)
		siglongjmp(((struct request *)info->si_value.sival_ptr)->escape, 1);
}

/*
 * libiberty walks the whole name, with no output, to find a parameter pack.  Only a timer can stop
 * that.
 */
static bool start_timer(struct request *request, timer_t *timer)
{
	const char *name = request->name;

	if (request->length <= SHORT_NAME ||
	    !(strstr(name, "Dp") || strstr(name, "sp") || strstr(name, "sZ") || strstr(name, "sP")))
		return false;

	struct sigaction action = { .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_NODEFER };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGVTALRM,
				  .sigev_value.sival_ptr = request };

	event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
	return sigaction(SIGVTALRM, &action, NULL) == 0 &&
	       timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer) == 0;
}

static void translate(struct request *request)
{
	/* Rust's older names are valid C++ too, so they are tried first.  They end in a hash. */
	if (request->name[1] == 'R' || strstr(request->name, "17h"))
		request->done =
		    rust_demangle_callback(request->name, DMGL_NO_OPTS, append, request);
	if (request->done)
		return;
	request->size = 0;
	request->done =
	    cplus_demangle_v3_callback(request->name, request->options, append, request);
}

static void *run(void *context)
{
	struct request *request = context;
	timer_t timer;
	volatile const bool timed = start_timer(request, &timer);

	if (sigsetjmp(request->escape, 0)) {
		request->too_large = !request->done;
	} else {
		if (timed)
			timer_settime(timer, 0,
				      &(struct itimerspec){ .it_value.tv_nsec = TIMEOUT_NS }, NULL);
		translate(request);
	}
	if (timed)
		timer_delete(timer);
	return NULL;
}

/*
 * libiberty's tables are on the stack.  They grow with the name's length, and with the number of
 * templates times the number of references.
 */
static void run_on_large_stack(struct request *request)
{
	uint64_t templates = 0, references = 0;

	for (const char *p = request->name; *p; p++) {
		templates += *p == 'I';
		references += *p == 'R' || *p == 'O';
	}

	uint64_t size = (4 << 20) + 1024 * (uint64_t)request->length + 64 * templates * references;

	request->options |= DMGL_NO_RECURSE_LIMIT;
	request->too_large = size >= 1 << 30;
	request->no_stack = !request->too_large && !job_run_on_stack((size_t)size, run, request);
}

char *demangle(const char *name, bool with_parameters)
{
	/* The buffer is too large for a stack, and slow to allocate for each name. */
	static _Thread_local struct pd_buffer room;
	static atomic_bool warned;

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;

	/* Allocate all of it first, because the timer must not interrupt an allocation. */
	char *plain = room.data ? (char *)room.data : pd_extend(&room, PLAIN_MAX);
	int options = DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0);
	struct request request = {
		.name = name, .length = strlen(name), .options = options, .plain = plain
	};

	if (request.length > MANGLED_MAX)
		request.too_large = true;
	else if (request.length > ORDINARY_NAME)
		run_on_large_stack(&request);
	else
		run(&request);
	if ((request.too_large || request.no_stack) && !atomic_exchange(&warned, true))
		pd_warn("%.40s...: %s to demangle, so it and any like it stay as they are", name,
			request.no_stack ? "no memory or thread is left" : "too large");
	return request.done ? memcpy(pd_alloc(request.size + 1, 1), plain, request.size) : NULL;
}
