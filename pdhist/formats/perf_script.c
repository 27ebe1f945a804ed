/*
 * The text of perf script, and of pdhist --samples.  A sample is a line of this form, in which
 * perf's -F may leave out any field:
 *
 *	COMM [PID/]TID [CPU] MISC TIME: PERIOD EVENT: TRACE ADDRESS SYMBOL+OFFSET (DSO)
 *
 * A stack follows as one indented frame to a line, and "FILE:LINE" may follow each frame.  A
 * command may hold blanks and numbers, so the fields are found from the time, backwards.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/record/event_name.h"
#include "pdhist/formats/formats.h"

enum { WORDS_MAX = 24, DEPTH_MAX = 1 << 20 };

static const char digits[] = "0123456789", hex_digits[] = "0123456789abcdef";

struct header {
	char *comm, *event, *rest; /* the first two may be NULL */
	struct pd_row row;	   /* with the numbers */
	uint32_t keys;
	bool has_period;
};

/* Its texts are strings of the histogram, since the line that it came from is gone. */
struct held_frame {
	struct named_frame named;
	uint32_t symbol, file;
};

struct parser {
	struct profile *profile;
	bool is_open, has_stack; /* a sample has begun; its frames have lines of their own */
	struct pd_row row;
	PD_ARRAY(struct held_frame) frames; /* the innermost first */
};

static bool ends_word(const char *text)
{
	return !*text || *text == ' ' || *text == '\t';
}

static char *skip_blanks(char *text)
{
	return text + strspn(text, " \t");
}

static char *word_end(char *word)
{
	return word + strcspn(word, " \t");
}

static bool is_made_of(const char *word, const char *letters)
{
	size_t size = strspn(word, letters);

	return size && ends_word(word + size);
}

static bool is_time(const char *word)
{
	size_t whole = strspn(word, digits);
	size_t end = whole && word[whole] == '.' ? whole + 1 + strspn(word + whole + 1, digits) : 0;

	return end > whole + 1 && word[end] == ':' && ends_word(word + end + 1);
}

static bool is_cpu(const char *word)
{
	return word[0] == '[' && word[1 + strspn(word + 1, "-0123456789")] == ']' && word[1] != ']';
}

static bool is_task(const char *word)
{
	return is_made_of(word, "-/0123456789");
}

static uint64_t nanoseconds_of(const char *word)
{
	char *at;
	uint64_t time = strtoull(word, &at, 10) * PD_SECOND;

	for (uint64_t unit = PD_SECOND / 10; isdigit((unsigned char)*++at); unit /= 10)
		time += unit * (uint64_t)(*at - '0');
	return time ? time : 1; /* --reltime begins at 0, which stands for no time */
}

/* Take the fields before words[end], from the last to the first.  What is left is the command. */
static void take_task(struct header *h, char *const words[], size_t end)
{
	if (end > 1 && is_made_of(words[end - 1], "KUHGgMESp") &&
	    (is_cpu(words[end - 2]) || is_task(words[end - 2])))
		end--;
	if (end && is_cpu(words[end - 1])) {
		h->row.cpu = (int32_t)strtol(words[--end] + 1, NULL, 10);
		h->keys |= KEY(CPU);
	}
	if (end && is_task(words[end - 1])) {
		char *slash;

		h->row.pid = h->row.tgid = (int32_t)strtol(words[--end], &slash, 10);
		if (*slash == '/')
			h->row.pid = (int32_t)strtol(slash + 1, NULL, 10);
		h->keys |= KEY(PID) | (*slash == '/' ? KEY(TGID) : 0);
	}
	if (end) {
		*word_end(words[end - 1]) = '\0';
		h->comm = words[0];
		h->keys |= KEY(COMM);
	}
}

/* An address has 16 columns, which tells it from a function such as "add". */
static bool is_address_after(char *before, char *word)
{
	return is_made_of(word, hex_digits) && word_end(word) - word_end(before) > 16;
}

static bool is_event(char *word)
{
	return *word && word_end(word)[-1] == ':';
}

/* A number is the period if an event or an address follows it; else it is an address itself. */
static void take_event(struct header *h, char *at)
{
	char *next = skip_blanks(word_end(at));

	if (is_made_of(at, digits) && (!*next || is_event(next) || is_address_after(at, next))) {
		h->row.period = strtoull(at, NULL, 10);
		h->has_period = true;
		at = next;
		next = skip_blanks(word_end(at));
	}
	h->rest = at;
	if (is_event(at)) {
		h->event = at;
		h->rest = next;
		word_end(at)[-1] = '\0';
	}
}

/*
 * In a line with no time, where the words that name the task end; 0 if that cannot be told.  They
 * end in a thread's id.  After them come a period and an event, or an address in its 16 columns.
 */
static size_t find_task_end(char *const words[], size_t count)
{
	size_t end = 1;

	while (end < count && !(is_event(words[end]) && end > 1) &&
	       !is_address_after(words[end - 1], words[end]))
		end++;
	if (end < count && end > 2 && is_event(words[end]) && is_made_of(words[end - 1], digits) &&
	    word_end(words[end - 1]) - word_end(words[end - 2]) > 10)
		end--; /* the period has 10 columns */

	size_t id = end - 1 - is_cpu(words[end - 1]);

	return count && id && id < count && is_task(words[id]) && !is_task(words[0]) ? end : 0;
}

/* It changes the line only if it succeeds.  Without `needs_time`, a thread's id will do. */
static bool parse_header(char *line, bool needs_time, struct header *h)
{
	char *words[WORDS_MAX + 1];
	size_t count = 0, end = 0;

	for (char *at = skip_blanks(line); count <= WORDS_MAX; at = skip_blanks(word_end(at)))
		if (!*(words[count++] = at))
			break;
	count--;
	while (end < count && !is_time(words[end]))
		end++;
	*h = (struct header){ .row = { .samples = 1, .period = 1, .cpu = -1 } };
	if (end < count) {
		h->row.time = nanoseconds_of(words[end]);
		take_event(h, words[end + 1]);
	} else {
		if (needs_time || !(end = find_task_end(words, count)))
			return false;
		take_event(h, words[end]);
	}
	take_task(h, words, end);
	return true;
}

static bool is_frame(char *line)
{
	return isspace((unsigned char)*line) && is_made_of(skip_blanks(line), hex_digits);
}

static bool is_source_line(const char *line)
{
	const char *colon = strrchr(line, ':');

	return strncmp(line, "  ", 2) == 0 && line[2] != ' ' &&
	       (line[strlen(line) - 1] == ']' || (colon && isdigit((unsigned char)colon[1])));
}

/*
 * Without a time, "COMM TID" could be a folded stack, so the line must go on to an event or a
 * frame.
 */
static bool knows_line(char *line)
{
	struct header h;

	if (strchr(skip_blanks(line), '\t')) /* as in our own tsv */
		return false;
	return (*line == '\t' && is_frame(line)) || is_source_line(line) ||
	       (parse_header(line, false, &h) &&
		(h.row.time || h.event || is_made_of(h.rest, hex_digits)));
}

/* Cut " (TEXT)" off the end, and give TEXT; or NULL.  A C++ name has no blank before its "(". */
static char *take_bracketed(char *text)
{
	size_t size = strlen(text), depth = 0;

	for (size_t at = size; at-- && text[size - 1] == ')';) {
		depth += text[at] == ')';
		if (text[at] != '(' || --depth)
			continue;
		if (at && text[at - 1] != ' ')
			return NULL;
		text[at ? at - 1 : 0] = text[size - 1] = '\0';
		return text + at + 1;
	}
	return NULL;
}

static void add_frame(struct parser *r, char *text)
{
	struct held_frame frame = { .named.addr = strtoull(text, &text, 16) };

	text = skip_blanks(text);
	if (is_made_of(text, hex_digits) && strspn(text, hex_digits) >= 8) /* after -F +addr */
		frame.named.addr = strtoull(text, &text, 16);
	text = skip_blanks(text);

	const char *dso = take_bracketed(text);
	char *offset = strrchr(text, '+');

	if (offset && strncmp(offset, "+0x", 3) == 0 && is_made_of(offset + 3, hex_digits)) {
		frame.named.symbol_offset = (uint32_t)strtoul(offset + 3, NULL, 16);
		*offset = '\0';
	}
	if (dso && strcmp(dso, "inlined") == 0)
		frame.named.is_inlined = true;
	else if (dso)
		frame.named.object =
		    profile_object(r->profile, strcmp(dso, "[unknown]") ? dso : "", NULL);
	if (strcmp(text, "[unknown]") != 0)
		frame.symbol = pd_hist_string(&r->profile->hist, text);
	*PD_PUSH(r->frames) = frame;
}

static void add_source_line(struct parser *r, char *text)
{
	struct held_frame *frame = &r->frames.items[r->frames.count - 1];

	frame->named.is_inlined |= take_bracketed(text) != NULL;

	char *colon = strrchr(text, ':');

	if (!colon || text[strlen(text) - 1] == ']' || strncmp(text, "??:", 3) == 0)
		return;
	*colon = '\0';
	frame->file = pd_hist_string(&r->profile->hist, text);
	frame->named.line = (uint32_t)strtoul(colon + 1, NULL, 10);
}

static struct named_frame named(const struct parser *r, const struct held_frame *frame)
{
	struct named_frame result = frame->named;

	result.symbol = pd_hist_text(&r->profile->hist, frame->symbol);
	result.file = frame->file ? pd_hist_text(&r->profile->hist, frame->file) : NULL;
	return result;
}

/* An inlined frame has no dso in the text.  The sample's row is the function that holds it. */
static void end_sample(struct parser *r)
{
	struct named_frame leaf = { 0 };

	for (size_t n = r->frames.count; n--;) {
		struct named_frame frame = named(r, &r->frames.items[n]);
		bool is_held =
		    frame.is_inlined && n + 1 < r->frames.count && frame.addr == leaf.addr;

		frame.object = is_held ? leaf.object : frame.object;
		frame.is_inlined = is_held;
		leaf = is_held ? leaf : frame;
		if (r->has_stack)
			r->row.stack = profile_call(r->profile, r->row.stack, &frame);
	}
	if (r->is_open)
		profile_add(r->profile, r->row, &leaf);
	r->is_open = r->has_stack = false;
	r->frames.count = 0;
}

/*
 * A tracepoint's text comes first, and a frame after it is set off by two blanks or is 16 digits.
 */
static char *find_frame(char *text, bool is_tracepoint)
{
	if (!is_tracepoint && is_made_of(text, hex_digits))
		return text;
	for (char *at = text; *at && text[strlen(text) - 1] == ')'; at = skip_blanks(word_end(at)))
		if (is_made_of(at, hex_digits) &&
		    (word_end(at) - at == 16 || (at > text + 1 && at[-2] == ' ')))
			return at;
	return NULL;
}

/* A clock's samples are nanoseconds only if they have their periods. */
static uint32_t event_of(struct profile *p, const struct header *h)
{
	bool is_clock = h->event && (pd_event_is_named(h->event, "cpu-clock") ||
				     pd_event_is_named(h->event, "task-clock"));

	if (!h->has_period && (!h->event || is_clock))
		return profile_event(p, "samples", NULL);
	return profile_event(p, h->event ? h->event : "period", NULL);
}

static void begin_sample(struct parser *r, const struct header *h)
{
	struct profile *p = r->profile;
	static const char lost[] = "PERF_RECORD_LOST lost ";

	end_sample(r);
	if (strncmp(h->rest, lost, sizeof(lost) - 1) == 0)
		p->hist.losses.amounts[PD_LOSS_LOST] +=
		    strtoull(h->rest + sizeof(lost) - 1, NULL, 10);
	if (strncmp(h->event ? h->event : h->rest, "PERF_RECORD_", 12) == 0)
		return;

	char *bare = pd_event_bare_name(h->event ? h->event : "");
	char *frame = find_frame(h->rest, strchr(bare, ':') != NULL);

	free(bare);
	r->is_open = true;
	r->row = h->row;
	r->row.event = event_of(p, h);
	r->row.comm = h->comm ? pd_hist_string(&p->hist, h->comm) : 0;
	p->keys |= h->keys;
	if (frame)
		add_frame(r, frame);
	if (frame == h->rest || !*h->rest)
		return;
	while (frame && frame[-1] == ' ')
		*--frame = '\0';
	p->keys |= KEY(TRACE);
	r->row.trace = p->wanted & KEY(TRACE) ? pd_hist_string(&p->hist, h->rest) : 0;
}

static const char *add_caller(struct parser *r, char *line)
{
	if (!r->is_open && r->profile->keys & (KEY(COMM) | KEY(PID) | KEY(TIME)))
		return "this frame follows no sample";
	if (!r->is_open) /* under -F ip,sym a stack has no line before it */
		begin_sample(r, &(struct header){ .rest = line + strlen(line),
						  .row = { .samples = 1, .period = 1 } });
	if (r->frames.count == DEPTH_MAX)
		return "a stack may have at most 1,048,576 frames";
	if (!r->has_stack)
		r->frames.count = 0;
	r->has_stack = true;
	add_frame(r, line);
	return NULL;
}

/* Gives what is wrong with the line, or NULL. */
static const char *take_line(struct parser *r, char *line)
{
	struct header h;

	if (!*line)
		end_sample(r);
	else if (format_is_comment(line) || strncmp(line, "PERF_RECORD_", 12) == 0)
		return NULL;
	/* NOLINTBEGIN(bugprone-branch-clone): the order of these tests matters */
	else if (*line == '\t' && is_frame(line))
		return add_caller(r, line);
	else if (parse_header(line, true, &h))
		begin_sample(r, &h);
	else if (r->frames.count && is_source_line(line))
		add_source_line(r, line + 2);
	else if (is_frame(line) && r->is_open && (r->has_stack || !r->frames.count))
		return add_caller(r, line); /* its tab has become blanks */
	else if (!(r->profile->keys & KEY(TIME)) && !r->row.time && parse_header(line, false, &h))
		begin_sample(r, &h);
	else
		return "expected a sample or a frame, as perf script prints them";
	/* NOLINTEND(bugprone-branch-clone) */
	return NULL;
}

static void read_perf_script(struct byte_stream *s, struct profile *p)
{
	struct parser r = { .profile = p };

	for (char *line; (line = byte_stream_line(s));) {
		const char *problem = take_line(&r, line);

		if (problem)
			byte_stream_refuse_line(s, problem);
	}
	end_sample(&r);
	free(r.frames.items);
}

const struct format perf_script_format = { .knows_line = knows_line, .read = read_perf_script };
