/* What events are called. */
#pragma once

#include "common/record/meta.h"

/*
 * The last EVENT_UPDATE name, else the one in EVENT_DESC, simpleperf's, a tracepoint's from the
 * tracing data, else one made from the attr.  The caller frees it.
 */
char *pd_event_name(const struct pd_meta *meta, const struct pd_event *event);

/* Whether name is the wanted one, or is that with a PMU, terms or modifiers: "cpu/cycles/u". */
bool pd_event_is_named(const char *name, const char *wanted);

/* Whether two names count the same thing.  "cycles:ppp" and "cycles" do; "cycles:u" does not. */
bool pd_event_names_match(const char *a, const char *b);

/* For a message: why two events of the same bare name do not match; else NULL. */
const char *pd_event_mismatch(const char *a, const char *b);

/* A name without its PMU, terms and modifiers, for the caller to free. */
char *pd_event_bare_name(const char *name);

/*
 * perf's name for a HARDWARE, SOFTWARE or HW_CACHE event, such as "cycles" or
 * "L1-dcache-load-misses"; NULL if it has none.  The caller frees it.
 */
char *pd_generic_event_name(uint32_t type, uint64_t config);

/* A tracepoint's entry in the tracing data.  Both parts are lent by the meta. */
struct pd_tracepoint {
	const char *system;
	struct pd_cursor format; /* the text of its format file, with no NUL */
	bool big_endian;
	uint8_t long_size;
};

/* Find the tracepoint whose ID is config. */
bool pd_find_tracepoint(const struct pd_meta *meta, uint64_t config, struct pd_tracepoint *found);

/* The kernel's "SYSTEM:EVENT", whatever the recorder calls it, to be freed; or NULL. */
char *pd_tracepoint_name(const struct pd_meta *meta, const struct perf_event_attr *attr);
