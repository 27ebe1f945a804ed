/* A task's files in /proc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int proc_open(int32_t pid, int32_t tid, const char *name); /* tid is 0 for the whole process */

/* Read the start of such a file, and end it with a NUL.  Gives its size, or 0 with errno. */
size_t proc_read(int32_t pid, int32_t tid, const char *name, char *text, size_t room);

/* The last number on the line of the file "status" that begins with key, such as "Tgid:"; or -1. */
int64_t proc_status_last(int32_t tid, const char *key);
int64_t proc_status(int32_t tid, const char *key); /* the first number there */

bool proc_thread_lives(int32_t tid); /* it exists, and is no zombie */

/* A thread that has exited shows no memory.  Gives tid if it lives, or else a sibling that does. */
int32_t proc_live_thread(int32_t tid);

/* The numbers that proc(5) gives to the fields of the file "stat". */
enum proc_field {
	PROC_PARENT = 4,
	PROC_USER_TIME = 14,
	PROC_SYSTEM_TIME,
	PROC_WAITED_USER_TIME,
	PROC_WAITED_SYSTEM_TIME,
	PROC_START_TIME = 22, /* in clock ticks, by CLOCK_BOOTTIME */
	PROC_STACK_START = 28,
	PROC_LAST_CPU = 39,
	PROC_FIELDS,
};

enum { COMM_SIZE = 16 };

struct proc_stat {
	char comm[COMM_SIZE];
	char state; /* such as 'R'; 0 if there is no such task */
	uint64_t fields[PROC_FIELDS];
};

struct proc_stat proc_stat_of(int32_t pid, int32_t tid);
struct proc_stat proc_stat_read(int fd); /* the same from the open file, which costs half as much */

bool proc_has_own_pids(void); /* whether we are in a pid namespace, as in a container */
