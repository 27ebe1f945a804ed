/* The target's executables and libraries, in which probes are looked up. */
#pragma once

#include "pdrecord/elf/binary.h"
#include "pdrecord/target/target.h"

struct binaries {
	struct binary **items;
	size_t count, capacity;
};

/* The programs of the target's processes or of the command, and their libraries.  Owns them. */
struct binaries program_binaries(const struct target *target, char *const command[]);

/*
 * One of those by its path or its name, such as libc; or else a file or a command, which is added.
 * Exits if there is none.
 */
struct binary *binaries_named(struct binaries *all, const char *name);

void binaries_free(struct binaries *all);
