/* --header: where and how a recording was made. */
#pragma once

#include "common/record/meta.h"
#include "pdprint/output/printer.h"

/* Append a BUILD_ID record's id and path to a list of texts, each ended by a NUL. */
void header_note_build_id(struct pd_buffer *list, const struct pd_record *rec);

/* Print meta and that list.  A feature that does not parse causes a warning. */
void header_print(const struct pd_meta *meta, const struct pd_buffer *build_ids,
		  uint64_t first_date /* or 0 */, uint64_t last_date, struct printer *p);

/* What the header's features say, as names and values.  The names are perf's, where it has one. */

struct feature_sink {
	const struct pd_meta *meta;
	bool all; /* also the topology, the caches and the other long ones */
	void (*emit)(void *context, const char *name, const char *value); /* value is unescaped */
	void *context;
};

/* Emit a feature's names and values.  Returns false if it is malformed, after the whole ones. */
bool feature_describe(const struct feature_sink *sink, uint64_t feature, struct pd_cursor payload);

char *feature_name(uint64_t feature); /* such as HOSTNAME, for the caller to free */

/* An event's attributes in words. */

/* Append "type = 1 (SOFTWARE), config = ...", unescaped; with all, every field that is not 0. */
void attr_describe(const struct pd_meta *meta, const struct perf_event_attr *attr, bool all,
		   struct pd_buffer *out);
