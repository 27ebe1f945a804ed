/*
 * The probes of --calls.  No return address is ever replaced: a function is probed at its entry and
 * its exits, and so is each function that it ends by jumping to.
 */
#pragma once

#include "pdrecord/probe/lookup.h"
#include "pdrecord/probe/registry.h"

#define CALLS_EVENT "calls" /* of the timed entries; that of all others has PD_RETURN_SUFFIX */

/* Exits with the reason if a function cannot be timed, unless a glob has matched it. */
void calls_probe(struct registry *registry, const struct binaries *binaries,
		 const struct matches *timed);
