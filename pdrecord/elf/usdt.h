/* A binary's static probes (USDT), from its SystemTap notes. */
#pragma once

#include "pdrecord/elf/binary.h"

enum { USDT_ARGUMENTS = 12 };

struct usdt_probe {
	const char *provider, *name, *arguments; /* lent by the binary */
	uint64_t address, semaphore;		 /* the second may be 0 */
};

struct usdt_probes {
	struct usdt_probe *items;
	size_t count, capacity;
};

struct usdt_probes usdt_probes_of(const struct binary *b); /* free its items */

/*
 * How the kernel is to fetch argument n, counted from 0, for the caller to free; NULL if it cannot.
 * *size is in bytes, negative if it is signed, and 0 if there is no such argument.
 */
char *usdt_argument(const struct binary *b, const struct usdt_probe *usdt, int n, int *size);
