/* A function's disassembly, with what was counted at each instruction. */
#pragma once

#include "pdprint/output/printer.h"

struct hit {
	uint64_t addr;
	uint32_t frame;
	struct pd_total total;
};

/* One function in one object, for one event. */
struct function {
	uint32_t event, object;
	uint32_t frame; /* any frame in the function */
	uint64_t start;
	struct pd_total total;
	PD_ARRAY(struct hit) hits; /* by rising address */
};

struct functions {
	struct function *items; /* by event, then by falling period */
	size_t count, capacity;
};

/* Whether the histogram keeps the addresses that annotation needs. */
bool functions_have_addresses(const struct pd_hist *h);

/* Whether it is code such as Python's, with lines but no instructions.  h must have addresses. */
static inline bool function_is_interpreted(const struct pd_hist *h, const struct pd_frame *frame)
{
	return h->objects.items[frame->object].kind == PD_OBJECT_JIT &&
	       *pd_hist_text(h, h->objects.items[frame->object].path) == '[' && !frame->addr;
}

/* The functions called symbol that have samples. */
struct functions functions_find(const struct pd_hist *h, const char *symbol);
void functions_free(struct functions *functions);

/* Copy text with its tabs expanded and no trailing blanks.  The caller frees the copy. */
char *code_expand_tabs(const char *text);

/* As pd_put_escaped(), but backslashes are not doubled.  It changes text, and then restores it. */
void code_put(struct pd_buffer *b, char *text);

struct code_line {
	char *text;	     /* untrusted; with no tabs, and no address */
	bool is_instruction; /* otherwise it is source, and the fields below are 0 */
	uint64_t addr;
	struct pd_total total;
	uint32_t frame; /* of a sample there, or 0 */
};

struct annotation {
	PD_ARRAY(struct code_line) lines;
	bool has_source;
	bool end_unknown; /* the function's size is unknown, so lines end at the last sample */
};

/*
 * Runs objdump, with no shell, on a file whose build-id is the recorded one.  Returns NULL, or a
 * message that the caller frees; either way the caller frees the annotation.
 */
char *annotation_init(struct annotation *a, const struct pd_hist *h, const struct function *f,
		      const struct annotate_options *opt);
void annotation_free(struct annotation *a);

/* Append an instruction's file and line as a comment, if it has samples and those are known. */
void annotation_put_srcline(struct pd_buffer *b, const struct pd_hist *h,
			    const struct code_line *line);

/*
 * Find the binary with build-id `id` (hexadecimal; "" accepts any), at path or in perf's cache.
 * folder is the cache, or NULL for the default.  The result cannot be mistaken for an option.  If
 * it is NULL, *problem says why.  The caller frees both.
 */
char *binary_find(const char *path, const char *id, const char *folder, char **problem);

/* The size of the function at start, by the file's symbols or its debug file's; 0 if unknown. */
uint64_t binary_function_size(const char *path, const char *id, const char *folder, uint64_t start);

/* --annotate, as perf annotate --stdio lays it out.  A failure is reported, and sets p->failed. */
void annotate_print(struct printer *p, const struct pd_hist *h);
