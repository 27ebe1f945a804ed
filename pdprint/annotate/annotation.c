/* Runs objdump on a function, and parses its listing. */
#include "pdprint/annotate/annotation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/child.h"
#include "pdprint/base/text.h"

enum { INSTRUCTION_MAX = 16, TAB = 8 };

/* What objdump is asked for. */
struct request {
	const struct annotate_options *opt;
	const char *program, *path;
	uint64_t start, end; /* instructions that begin before end are wanted */
};

char *code_expand_tabs(const char *text)
{
	struct pd_buffer b = { 0 };

	for (; *text; text++)
		put_repeated(&b, (char)(*text == '\t' ? ' ' : *text),
			     *text == '\t' ? TAB - b.size % TAB : 1);
	while (b.size && strchr(" \r\n", b.data[b.size - 1]))
		b.size--;
	return text_end(&b);
}

/* Code is full of backslashes, and they are harmless. */
void code_put(struct pd_buffer *b, char *text)
{
	for (char *backslash; (backslash = strchr(text, '\\')); text = backslash + 1) {
		*backslash = '\0';
		pd_put_escaped(b, text);
		put_char(b, '\\');
		*backslash = '\\';
	}
	pd_put_escaped(b, text);
}

/* Parse a line such as "1139:\tpush %rbp".  Returns the text after the address, or NULL. */
static const char *parse_instruction(const char *line, uint64_t *addr)
{
	const char *digits = line + strspn(line, " ");
	const char *colon = digits + strspn(digits, "0123456789abcdef");

	if (colon == digits || *colon != ':')
		return NULL;
	*addr = strtoull(digits, NULL, 16);
	return colon[1] == ' ' || colon[1] == '\t' ? colon + 1 + strspn(colon + 1, " \t") : NULL;
}

/* Whether the line is like "0000000000001139 <main>:", which ends objdump's preamble. */
static bool is_label(const char *line)
{
	size_t digits = strspn(line, "0123456789abcdef");

	return digits >= 8 && strncmp(line + digits, " <", 2) == 0;
}

static void parse(struct annotation *a, const struct request *r, FILE *listing)
{
	char *line = NULL;
	size_t capacity = 0, kept = 0;
	bool begun = false, over = false;

	while (getline(&line, &capacity, listing) > 0) {
		struct code_line code = { 0 };
		uint64_t addr = 0;
		const char *text = parse_instruction(line, &addr);

		/* A label in the source can look like an address. */
		code.is_instruction = text && addr >= r->start && addr < r->end + INSTRUCTION_MAX;
		over |= code.is_instruction && addr >= r->end;
		begun |= code.is_instruction || is_label(line);
		if (!begun || over || is_label(line) || (!code.is_instruction && !r->opt->source))
			continue;
		code.addr = code.is_instruction ? addr : 0;
		code.text = code_expand_tabs(code.is_instruction ? text : line);
		*PD_PUSH(a->lines) = code;
		if (code.is_instruction) {
			a->has_source |= a->lines.count > kept + 1;
			kept = a->lines.count;
		}
	}
	while (a->lines.count > kept) /* the source of what follows the function */
		free(a->lines.items[--a->lines.count].text);
	free(line);
}

static struct pd_child_result run_objdump(const struct request *r)
{
	char start[40], stop[40];
	const char *argv[16] = { r->program, "-d", "-z", "-C", "-w", start, stop };
	size_t count = 7;

	snprintf(start, sizeof(start), "--start-address=0x%" PRIx64, r->start);
	snprintf(stop, sizeof(stop), "--stop-address=0x%" PRIx64, r->end + INSTRUCTION_MAX);
	if (!r->opt->raw)
		argv[count++] = "--no-show-raw-insn";
	if (r->opt->source)
		argv[count++] = "-S";
	if (r->opt->style) {
		argv[count++] = "-M";
		argv[count++] = r->opt->style;
	}
	argv[count] = r->path;
	/* Only -v shows its complaints, because they quote the file's names unescaped. */
	return pd_child_run(argv, pd_verbosity(0) > 0);
}

static char *disassemble(struct annotation *a, const struct request *r)
{
	struct pd_child_result objdump = run_objdump(r);

	if (objdump.error)
		return pd_format("cannot run %s: %s; install binutils, or give --objdump",
				 r->program, strerror(objdump.error));
	if (!objdump.output)
		return pd_format(
		    "%s failed on %s (-v shows why); for another architecture, name its "
		    "objdump with --objdump",
		    r->program, r->path);

	FILE *listing = fmemopen(objdump.output, objdump.size, "r");

	if (!listing)
		pd_fail("out of memory");
	parse(a, r, listing);
	fclose(listing);
	free(objdump.output);
	return a->lines.count ? NULL : pd_format("%s has no code at 0x%" PRIx64, r->path, r->start);
}

/* An address within an instruction counts for that instruction. */
static void add_hits(struct annotation *a, const struct function *f)
{
	size_t left = f->hits.count;

	for (size_t n = a->lines.count; n--;) {
		struct code_line *line = &a->lines.items[n];

		for (; line->is_instruction && left && f->hits.items[left - 1].addr >= line->addr;
		     left--) {
			total_add(&line->total, f->hits.items[left - 1].total);
			line->frame = f->hits.items[left - 1].frame;
		}
	}
}

char *annotation_init(struct annotation *a, const struct pd_hist *h, const struct function *f,
		      const struct annotate_options *opt)
{
	const struct pd_object *object = &h->objects.items[f->object];
	const char *id = pd_hist_text(h, object->build_id);

	*a = (struct annotation){ 0 };
	if (function_is_interpreted(h, &h->frames.items[f->frame]))
		return pd_strdup("interpreted code has no instructions; for its lines, use "
				 "pdhist -s srcline, or --source in a page");

	char *problem;
	char *path = binary_find(pd_hist_text(h, object->path), id, opt->cache, &problem);

	if (!path) {
		char *message = pd_format("%s; %s", problem,
					  object->kind == PD_OBJECT_KERNEL
					      ? "give pdhist the kernel's vmlinux with -k"
					  : object->kind == PD_OBJECT_JIT
					      ? "JIT code is kept only by pdinject -j"
					      : "put the recorded binary there, or record again");

		free(problem);
		return message;
	}

	uint64_t size = h->frames.items[f->frame].size;

	size = size ? size : binary_function_size(path, id, opt->cache, f->start);

	uint64_t last = f->hits.items[f->hits.count - 1].addr;
	struct request request = { opt, opt->objdump ? opt->objdump : "objdump", path, f->start,
				   f->start + size };

	a->end_unknown = request.end <= last;
	if (a->end_unknown)
		request.end = last + 1;
	problem = disassemble(a, &request);
	add_hits(a, f);
	free(path);
	return problem;
}

void annotation_free(struct annotation *a)
{
	for (size_t n = 0; n < a->lines.count; n++)
		free(a->lines.items[n].text);
	free(a->lines.items);
}

void annotation_put_srcline(struct pd_buffer *b, const struct pd_hist *h,
			    const struct code_line *line)
{
	const struct pd_frame *frame = &h->frames.items[line->frame];

	if (!frame->line)
		return;
	put_text(b, "  // ");
	pd_put_escaped(b, basename(pd_hist_text(h, frame->file)));
	put_format(b, ":%" PRIu32, frame->line);
}
