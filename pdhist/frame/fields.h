/*
 * The keys and weights that come from a sample's payload: its fields, tracepoint and memory access.
 */
#pragma once

#include "common/hist/hist.h"
#include "common/record/field.h"
#include "common/record/meta.h"
#include "pdhist/frame/symbolizer.h"

/*
 * One named field, for trace:FIELD or --weight.  Zero it to begin, and free(by_event.items) to end.
 */
struct fields {
	PD_ARRAY(struct pd_raw_field) by_event;
};

/* Exit 1, unless an event has that field.  `what` comes before its name in the message. */
void fields_check(const struct pd_meta *meta, const char *what, const char *name, bool as_number);

/* Where the event has the field.  All calls with one f must give the same name. */
const struct pd_raw_field *fields_find(struct fields *f, const struct pd_meta *meta,
				       const struct pd_event *event, const char *name);

uint32_t field_text(struct pd_hist *h, const struct pd_raw_field *field,
		    const struct pd_items *raw);

/* A negative number, such as the result of a call that failed, weighs nothing. */
uint64_t field_weight(const struct pd_raw_field *field, const struct pd_items *raw);

/* The string for a perf_mem_data_src, such as "L2 hit"; 0 if it names no level. */
uint32_t mem_access_level(struct pd_hist *hist, uint64_t source);

/* The string for the variable at address, or else for the address itself; 0 if that is 0. */
uint32_t mem_access_variable(struct symbolizer *symbolizer, const struct address_space *space,
			     uint64_t address);

struct tracepoint_printer;

/*
 * A tracepoint's raw data as text, by the format in the recording; NULL if there is no usable
 * format.  The text is lent until the next call.  The printer starts as NULL.
 */
const char *tracepoint_text(struct tracepoint_printer **printer, const struct pd_meta *meta,
			    const struct pd_event *event, const struct pd_sample *sample);
void tracepoint_printer_free(struct tracepoint_printer *printer);
