/* The kernel lists its own symbols first, by rising address; each later line has a tab. */
#include "pdhist/kernel/live_kallsyms.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "pdhist/base/jobs.h"
#include "pdhist/base/resource_errors.h"

enum { STEP = 64 << 10, USUAL_SIZE = 24 << 20 /* only the part that is filled takes memory */ };

struct live_kallsyms {
	struct job job;
	int fd;
	_Atomic uint64_t highest; /* the last address that is wanted; 0 if none is */
	struct pd_buffer text;
	size_t own_size; /* of the kernel's own lines; SIZE_MAX until a later one has come */
	bool ended, failed;
};

/* The start of the line that p is in, no lower than floor. */
static const char *line_start(const char *floor, const char *p)
{
	const char *newline = memrchr(floor, '\n', (size_t)(p - floor));

	return newline ? newline + 1 : floor;
}

static const char *next_line(const char *line)
{
	return (const char *)rawmemchr(line, '\n') + 1;
}

static uint64_t address_of(const char *line)
{
	return strtoull(line, NULL, 16);
}

static bool is_code(const char *line)
{
	const char *type = line + strspn(line, "0123456789abcdef") + 1;

	return type[-1] == ' ' && *type && strchr("tTwW", *type) && type[1] == ' ' &&
	       type[2] != '$';
}

/* The first line from low to high whose address is greater; or high. */
static const char *find_above(const char *low, const char *high, uint64_t address)
{
	while (low < high) {
		const char *line = line_start(low, low + (high - low) / 2);

		if (address_of(line) <= address)
			low = next_line(line);
		else
			high = line;
	}
	return low;
}

/*
 * Keep the lines of all the code symbols that start nearest below address, and of the next one,
 * which gives their end.
 */
static const char *keep_around(struct pd_buffer *kept, const char *done, const char *end,
			       uint64_t address)
{
	const char *last = find_above(done, end, address), *first = last;

	while (first > done && !is_code(first = line_start(done, first - 1)))
		continue;
	while (first > done && address_of(line_start(done, first - 1)) == address_of(first))
		first = line_start(done, first - 1);
	pd_put(kept, first, (size_t)(last - first));
	for (const char *line = last; line < end; line = next_line(line)) {
		if (is_code(line)) {
			pd_put(kept, line, (size_t)(next_line(line) - line));
			break;
		}
	}
	return last;
}

static int compare(const void *a, const void *b)
{
	return PD_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Drop the lines that no hit needs.  False if the kernel is not at its recorded address. */
static bool narrow(struct live_kallsyms *live, struct kernel_hits *hits)
{
	const char *text = (const char *)live->text.data, *done = text;
	const char *end = line_start(text, text + MIN(live->text.size, live->own_size));
	char *wanted = pd_format(" %s\n", hits->reference);
	const char *found = memmem(text, (size_t)(end - text), wanted, strlen(wanted));
	struct pd_buffer kept = { 0 };

	free(wanted);
	if (!found || !hits->base || address_of(line_start(text, found)) != hits->base)
		return false;
	for (size_t n = 0; n < hits->count; n++)
		if (done < end && address_of(done) <= hits->addresses[n])
			done = keep_around(&kept, done, end, hits->addresses[n]);
	found = line_start(text, found);
	pd_put(&kept, found, (size_t)(next_line(found) - found));
	free(live->text.data);
	live->text = kept;
	return true;
}

/* Whether the last whole line is past every symbol that may name an address up to highest. */
static bool has_passed(const struct live_kallsyms *live, uint64_t highest)
{
	const char *text = (const char *)live->text.data;

	if (!highest || highest == UINT64_MAX)
		return !highest;

	const char *end = line_start(text, text + live->text.size);
	const char *last = end > text ? line_start(text, end - 1) : NULL;

	return live->own_size != SIZE_MAX || (last && is_code(last) && address_of(last) > highest);
}

static void read_on(void *context)
{
	struct live_kallsyms *live = context;
	struct pd_buffer *text = &live->text;

	while (!live->ended && !has_passed(live, live->highest)) {
		unsigned char *more = pd_extend(text, STEP);
		ssize_t got = read(live->fd, more, STEP);
		size_t size = got > 0 ? (size_t)got : 0;
		const unsigned char *tab =
		    live->own_size == SIZE_MAX ? memchr(more, '\t', size) : NULL;

		text->size -= STEP - size;
		live->own_size = tab ? (size_t)(tab - text->data) : live->own_size;
		live->ended = got <= 0;
		live->failed = got < 0;
	}
}

struct live_kallsyms *live_kallsyms_start(void)
{
	struct live_kallsyms *live = pd_alloc(1, sizeof(*live));

	live->fd = resource_error_open("/proc/kallsyms");
	live->highest = UINT64_MAX;
	live->own_size = SIZE_MAX;
	live->text.data = pd_grow(NULL, &live->text.capacity, USUAL_SIZE, 1);
	job_start(&live->job, read_on, live);
	return live;
}

static void end_reading(struct live_kallsyms *live)
{
	if (live->fd >= 0)
		close(live->fd);
	free(live);
}

bool live_kallsyms_finish(struct live_kallsyms *live, struct kernel_hits *hits,
			  struct text_file *file)
{
	if (hits->count) {
		qsort(hits->addresses, hits->count, sizeof(*hits->addresses), compare);
		live->highest = hits->addresses[hits->count - 1];
	}
	job_finish(&live->job);
	if (!hits->count || !narrow(live, hits)) {
		live->highest = UINT64_MAX;
		read_on(live);
	}

	bool whole = !live->failed;

	pd_put(&live->text, "\n", 1);
	*file = (struct text_file){ .text = live->text };
	end_reading(live);
	return whole;
}

void live_kallsyms_cancel(struct live_kallsyms *live)
{
	if (!live)
		return;
	live->highest = 0;
	job_finish(&live->job);
	free(live->text.data);
	end_reading(live);
}
