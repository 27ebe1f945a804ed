/*
 * Lines and functions are ranked by their samples, over all events, and the hottest are kept.
 * Only a line that has samples, or calls code that has, enters the page; never its neighbours.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/binary/elf_id.h"
#include "pdprint/annotate/annotation.h"
#include "pdprint/picture/markup.h"
#include "pdprint/picture/picture.h"

/* pdprint(1) states these. */
enum { LINES_MAX = 5000, FUNCTIONS_MAX = 50, INSTRUCTIONS_MAX = 1000, TEXT_WIDTH = 200 };
enum { FILE_MAX = 64 << 20 };

/* A file and a line, or an object and a symbol. */
struct hot_spot {
	uint32_t outer, inner;
	uint64_t samples;
};

struct hot_spots {
	struct hot_spot *items;
	size_t count, capacity;
};

/* Many failures give one warning, which names the first. */
struct failures {
	char *first;
	size_t count;
};

static void note_failure(struct failures *f, char *problem)
{
	if (f->count++)
		free(problem);
	else
		f->first = problem;
}

static void warn_of(struct failures *f, const char *flag, const char *what)
{
	if (f->count)
		pd_warn("%s: %zu %s%s left out: %s%s", flag, f->count, what,
			f->count == 1 ? " is" : "s are", f->count == 1 ? "" : "for one, ",
			f->first);
	free(f->first);
}

static int by_identity(const void *left, const void *right)
{
	const struct hot_spot *a = left, *b = right;

	return a->outer != b->outer ? PD_COMPARE(a->outer, b->outer)
				    : PD_COMPARE(a->inner, b->inner);
}

static int by_samples(const void *left, const void *right)
{
	const struct hot_spot *a = left, *b = right;

	return a->samples != b->samples ? PD_COMPARE(b->samples, a->samples) : by_identity(a, b);
}

/* Count each frame's samples, and with `callees` those under it.  The caller frees the result. */
static uint64_t *count_samples(const struct pd_hist *h, bool callees)
{
	uint64_t *samples = pd_alloc(h->frames.count, sizeof(*samples));
	uint64_t *under = pd_alloc(h->nodes.count, sizeof(*under));
	uint32_t *wakeups = pd_hist_find_wakeups(h);

	for (size_t n = 0; n < h->rows.count; n++) {
		const struct pd_row *row = &h->rows.items[n];

		if (callees && row->stack)
			under[pd_without_waker(wakeups, row->stack)] += row->samples;
		else
			samples[row->frame] += row->samples;
	}
	for (size_t n = h->nodes.count - 1; n; n--) {
		under[h->nodes.items[n].caller] += under[n];
		samples[h->nodes.items[n].frame] += under[n];
	}
	free(wakeups);
	free(under);
	return samples;
}

static void add_spot(struct hot_spots *all, struct hot_spot spot)
{
	if (spot.outer && spot.inner && spot.samples)
		*PD_PUSH(*all) = spot;
}

/* Code that came from no file has a name such as <string>. */
static void add_line(struct hot_spots *all, const struct pd_hist *h, struct hot_spot spot)
{
	if (*pd_hist_text(h, spot.outer) != '<')
		add_spot(all, spot);
}

/* The hottest lines, or else functions, in the order of by_identity(). */
static struct hot_spots hottest(const struct pd_hist *h, bool lines)
{
	uint64_t *own = count_samples(h, false), *under = count_samples(h, true);
	struct hot_spots all = { 0 };
	size_t count = 0, most = lines ? LINES_MAX : FUNCTIONS_MAX;

	for (size_t n = 0; n < h->frames.count; n++) {
		const struct pd_frame *f = &h->frames.items[n];

		if (f->flags & PD_FRAME_FILTERED)
			continue;
		if (lines) {
			add_line(&all, h, (struct hot_spot){ f->file, f->line, own[n] });
			add_line(&all, h,
				 (struct hot_spot){ f->site_file, f->site_line, under[n] });
		} else if (!function_is_interpreted(h, f)) {
			add_spot(&all, (struct hot_spot){ f->object, f->symbol, own[n] });
		}
	}
	free(own);
	free(under);
	if (!all.count)
		return all;
	qsort(all.items, all.count, sizeof(*all.items), by_identity);
	for (size_t n = 0; n < all.count; n++) {
		if (count && !by_identity(&all.items[count - 1], &all.items[n]))
			all.items[count - 1].samples += all.items[n].samples;
		else
			all.items[count++] = all.items[n];
	}
	all.count = count;
	if (count > most) {
		pd_warn("%s: only the hottest %zu of %zu %s are in the page",
			lines ? "--source" : "--instructions", most, count,
			lines ? "lines" : "functions");
		qsort(all.items, count, sizeof(*all.items), by_samples);
		all.count = most;
		qsort(all.items, all.count, sizeof(*all.items), by_identity);
	}
	return all;
}

static void put_code(struct pd_buffer *out, const char *text)
{
	struct pd_buffer b = { 0 };
	char *plain = code_expand_tabs(text);

	code_put(&b, plain);
	text_cut(&b, 0, TEXT_WIDTH, "…");
	put_quoted(out, text_end(&b));
	free(b.data);
	free(plain);
}

/* Read enough of the next line to fill TEXT_WIDTH.  *left counts down the file's bytes. */
static bool read_line(FILE *file, off_t *left, char *line, size_t size)
{
	size_t length = 0;
	int c = EOF;

	while (*left > 0 && (c = getc_unlocked(file)) != EOF) {
		--*left;
		if (c == '\n')
			break;
		if (length < size - 1)
			line[length++] = (char)c;
	}
	line[length] = '\0';
	return length || c == '\n';
}

/* Append the lines from spot to end, all of one file.  Returns NULL, or a problem to free. */
static char *put_file(struct pd_buffer *out, const struct pd_hist *h, const struct hot_spot *spot,
		      const struct hot_spot *end)
{
	const char *path = pd_hist_text(h, spot->outer);
	int fd = pd_open_regular(path);
	struct stat about;
	char line[4 * TEXT_WIDTH + 8];

	if (fd < 0)
		return pd_format("cannot open %s: %s", path,
				 errno == EINVAL ? "not a regular file" : strerror(errno));

	FILE *file = fdopen(fd, "r");

	if (!file || fstat(fd, &about) < 0)
		pd_fail_errno("cannot read %s", path);

	/* The files of /proc have a size of 0, and some would never end. */
	off_t left = about.st_size > FILE_MAX ? 0 : about.st_size;
	size_t start = out->size;

	put_comma(out);
	put_char(out, '[');
	put_raw_string(out, path);
	put_text(out, ",[");
	for (uint32_t n = 1; spot < end && read_line(file, &left, line, sizeof(line)); n++) {
		if (n != spot->inner)
			continue;
		put_comma(out);
		put_format(out, "[%" PRIu32, n);
		put_code(out, line);
		put_char(out, ']');
		spot++;
	}
	put_text(out, "]]");
	fclose(file);
	if (spot == end)
		return NULL;
	out->size = start;
	if (about.st_size > FILE_MAX)
		return pd_format("%s is over %d MiB", path, FILE_MAX >> 20);
	return pd_format("%s has no line %" PRIu32 ", so it is not what was compiled", path,
			 spot->inner);
}

static void put_files(struct pd_buffer *out, const struct pd_hist *h)
{
	struct hot_spots lines = hottest(h, true);
	struct failures failures = { 0 };

	if (!lines.count)
		pd_warn("--source: no sample has a line; compile with -g, and use pdhist --detail");
	for (size_t n = 0, end = 0; n < lines.count; n = end) {
		while (end < lines.count && lines.items[end].outer == lines.items[n].outer)
			end++;

		char *problem = put_file(out, h, &lines.items[n], lines.items + end);

		if (problem)
			note_failure(&failures, problem);
	}
	warn_of(&failures, "--source", "file");
	free(lines.items);
}

/* Append a function's instructions.  A long function keeps only those that have samples. */
static void put_listing(struct pd_buffer *out, const struct pd_hist *h, const struct function *f,
			const struct annotation *a)
{
	size_t shown = 0;

	put_comma(out);
	put_text(out, "{\"object\":");
	put_raw_string(out, pd_hist_text(h, h->objects.items[f->object].name));
	put_text(out, ",\"name\":");
	put_raw_string(out, pd_hist_text(h, h->frames.items[f->frame].symbol));
	put_text(out, ",\"event\":");
	put_raw_string(out, event_name(h, f->event));
	put_format(out, ",\"period\":%" PRIu64 ",\"code\":[", f->total.period);
	for (size_t n = 0; n < a->lines.count && shown < INSTRUCTIONS_MAX; n++) {
		const struct code_line *line = &a->lines.items[n];

		if (a->lines.count > INSTRUCTIONS_MAX && !line->total.samples)
			continue;
		put_comma(out);
		put_format(out, "[\"%" PRIx64 "\",%" PRIu64, line->addr, line->total.period);
		put_code(out, line->text);
		put_char(out, ']');
		shown++;
	}
	put_format(out, "],\"omitted\":%zu}", a->lines.count - shown);
}

/* Returns NULL, or a problem that the caller frees. */
static char *put_function(struct printer *p, const struct pd_hist *h, const struct hot_spot *spot)
{
	struct functions found = functions_find(h, pd_hist_text(h, spot->inner));
	struct annotate_options opt = p->opt->annotate;
	char *problem = NULL;

	opt.source = false; /* objdump would add lines that have no samples */
	for (size_t n = 0; n < found.count && !problem; n++) {
		struct annotation a;

		if (found.items[n].object != spot->outer)
			continue;
		problem = annotation_init(&a, h, &found.items[n], &opt);
		if (!problem)
			put_listing(&p->text, h, &found.items[n], &a);
		annotation_free(&a);
	}
	functions_free(&found);
	return problem;
}

static void put_functions(struct printer *p, const struct pd_hist *h)
{
	if (!functions_have_addresses(h)) {
		pd_warn("--instructions: the rows have no addresses; use pdhist --detail");
		return;
	}

	struct hot_spots functions = hottest(h, false);
	struct failures failures = { 0 };

	for (size_t n = 0; n < functions.count; n++) {
		char *problem = put_function(p, h, &functions.items[n]);

		if (problem)
			note_failure(&failures, problem);
	}
	warn_of(&failures, "--instructions", "function");
	free(functions.items);
}

void source_embed(struct printer *p, const struct pd_hist *h)
{
	if (!p->opt->annotate.source && !p->opt->instructions)
		return;
	put_text(&p->text, "<script id=\"source\" type=\"application/json\">{\"files\":[");
	if (p->opt->annotate.source)
		put_files(&p->text, h);
	put_text(&p->text, "],\"listings\":[");
	if (p->opt->instructions)
		put_functions(p, h);
	put_text(&p->text, "]}</script>");
	printer_end_line(p);
}
