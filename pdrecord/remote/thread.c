#include "pdrecord/remote/thread.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "pdrecord/system/proc.h"

size_t remote_read(struct remote_thread thread, uint64_t address, void *bytes, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec here = { bytes, size }, there = { (void *)(uintptr_t)address, size };
	ssize_t got = process_vm_readv(thread.tid, &here, 1, &there, 1, 0);

	return got > 0 ? (size_t)got : 0;
}

/* The file says "running", or ends in the two, after a system call's number and arguments. */
enum remote_state remote_state_of(struct remote_thread thread, uint64_t *sp, uint64_t *pc)
{
	char text[256];

	if (!proc_read(thread.pid, thread.tid, "syscall", text, sizeof(text)))
		return REMOTE_UNKNOWN;
	if (strncmp(text, "running", strlen("running")) == 0)
		return REMOTE_RUNNABLE;
	*sp = *pc = 0;
	for (const char *at = text; (at = strchr(at, ' ')); at++) {
		*sp = *pc;
		*pc = strtoull(at, NULL, 16);
	}
	errno = ENODATA; /* a thread of the kernel's own has neither */
	return *sp && *pc ? REMOTE_BLOCKED : REMOTE_UNKNOWN;
}

uint64_t remote_descriptor(struct remote_thread thread)
{
	void *head = NULL;
	size_t size;

	return syscall(SYS_get_robust_list, thread.tid, &head, &size) == 0 ? (uintptr_t)head : 0;
}
