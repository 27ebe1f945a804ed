/*
 * Reading a thread of another process.  Nothing stops, signals or attaches to it, so what is read
 * holds only if it stood still meanwhile, which the caller must show.  Reading takes the right to
 * ptrace it.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct remote_thread {
	int32_t pid, tid;
};

#define REMOTE_DENIED_CURE "run as root or as its parent, or set kernel.yama.ptrace_scope to 0"

/* Copy as many bytes from address on as are mapped, up to size.  0, with errno, if none are. */
size_t remote_read(struct remote_thread thread, uint64_t address, void *bytes, size_t size);

enum remote_state {
	REMOTE_UNKNOWN, /* see errno */
	REMOTE_RUNNABLE,
	REMOTE_BLOCKED,
};

/* Of a blocked thread, this also gives the only two registers that it shows. */
enum remote_state remote_state_of(struct remote_thread thread, uint64_t *sp, uint64_t *pc);

/*
 * An address within the thread's struct pthread, or 0.  glibc tells the kernel of a list there, and
 * puts the struct above the thread's stack.
 */
uint64_t remote_descriptor(struct remote_thread thread);

static inline bool remote_was_denied(void) /* by errno */
{
	return errno == EPERM || errno == EACCES;
}
