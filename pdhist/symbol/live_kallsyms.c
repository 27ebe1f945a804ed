/* The kernel lists its own symbols first, by rising address; each later line has a tab. */
#include "pdhist/symbol/live_kallsyms.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "pdhist/work/jobs.h"

enum { STEP = 64 << 10, USUAL_SIZE = 24 << 20 /* of which only what is filled costs memory */ };

struct live_kallsyms {
	struct job job;
	atomic_bool cancelled;
	struct pd_buffer text;
	bool whole;
};

static void read_all(void *context)
{
	struct live_kallsyms *live = context;
	int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : 1;

	live->text.data = pd_grow(NULL, &live->text.capacity, USUAL_SIZE, 1);
	while (size > 0 && !live->cancelled) {
		size = read(fd, pd_extend(&live->text, STEP), STEP);
		live->text.size -= STEP - (size > 0 ? (size_t)size : 0);
	}
	live->whole = size == 0;
	pd_put(&live->text, "\n", 1);
	if (fd >= 0)
		close(fd);
}

struct live_kallsyms *live_kallsyms_start(void)
{
	struct live_kallsyms *live = pd_alloc(1, sizeof(*live));

	job_start(&live->job, read_all, live);
	return live;
}

bool live_kallsyms_finish(struct live_kallsyms *live, struct text_file *file)
{
	job_finish(&live->job);

	bool whole = live->whole;

	*file = (struct text_file){ .text = live->text };
	free(live);
	return whole;
}

void live_kallsyms_cancel(struct live_kallsyms *live)
{
	struct text_file file;

	if (!live)
		return;
	live->cancelled = true;
	live_kallsyms_finish(live, &file);
	free(file.text.data);
}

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

/* Keep all names of the code symbol below address, and the next one, where that ends. */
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

void live_kallsyms_narrow(struct text_file *file, const char *reference, uint64_t base,
			  uint64_t *addresses, size_t count)
{
	const char *text = (const char *)file->text.data, *end = text + file->text.size - 1;
	const char *tab = memchr(text, '\t', file->text.size);
	const char *own_end = tab ? line_start(text, tab) : end, *done = text;
	char *wanted = pd_format(" %s\n", reference);
	const char *found = memmem(text, (size_t)(own_end - text), wanted, strlen(wanted));
	struct pd_buffer kept = { 0 };

	free(wanted);
	if (!found || !base || address_of(line_start(text, found)) != base)
		return;
	qsort(addresses, count, sizeof(*addresses), compare);
	for (size_t n = 0; n < count; n++)
		if (done < own_end && address_of(done) <= addresses[n])
			done = keep_around(&kept, done, own_end, addresses[n]);
	found = line_start(text, found);
	pd_put(&kept, found, (size_t)(next_line(found) - found));
	pd_put(&kept, own_end, (size_t)(end + 1 - own_end));
	free(file->text.data);
	file->text = kept;
}
