/* The interface of a decoder for one type of AUX data.  dispatch.c lists the decoders. */
#pragma once

#include <stdio.h>

#include "pdauxdecode/auxtrace/context.h"

enum { AUX_KIND_PT = 1, AUX_KIND_SPE = 4 };

struct aux_decoder {
	uint32_t number; /* the type in AUXTRACE_INFO */
	const char *name;
	const char *letters; /* the letters of --itrace that it accepts */

	/* It runs only under --itrace, and its samples replace the trace, as in perf inject. */
	bool on_request;

	/*
	 * Declare the new events, and return the state for the calls below.  On failure, say why
	 * and return NULL.  info is the AUXTRACE_INFO record at offset, from after its type.
	 */
	void *(*start)(struct aux_context *ctx, struct pd_cursor info, uint64_t offset);

	/* Gets each of the kernel's records except samples, in the input's order.  May be NULL. */
	void (*learn)(void *state, const struct pd_record *rec, uint64_t time);

	/* A queue's buffers come in order, each after the side-band records of its time. */
	void (*decode)(void *state, const struct aux_data *data);

	void (*finish)(void *state); /* decode what is left, report, and free */

	void (*dump)(FILE *out, struct pd_reader *in, const struct aux_data *data);
};

extern const struct aux_decoder cpumsf_decoder, pt_decoder, spe_decoder;
