#include "pdrecord/counter/sample_clock.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/record/private.h"
#include "pdrecord/event/trial_open.h"

struct sample_clock sample_clock_open(const struct options *opt)
{
	struct perf_event_attr attr = { .size = ATTR_SIZE,
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_PAGE_FAULTS,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_TIME,
					.disabled = 1,
					.exclude_kernel = 1 };
	struct sample_clock clock = { .opt = opt, .fd = -1 };
	size_t page = (size_t)getpagesize();

	if (opt->use_clock)
		return clock;
	clock.fd = trial_open(&attr, 0, -1, -1, 0);
	clock.page = mmap(NULL, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (clock.page != MAP_FAILED)
		ring_map(&clock.ring, clock.fd, page);
	return clock;
}

static void note_time(void *time, const struct pd_record *rec)
{
	if (rec->type == PERF_RECORD_SAMPLE)
		*(uint64_t *)time = pd_load64(pd_body(rec).pos);
}

uint64_t sample_clock_read(const struct sample_clock *clock)
{
	uint64_t time = 0;

	if (!clock->ring.control)
		return clock->opt->use_clock ? pd_clock_read(clock->opt->clock) : 0;
	madvise(clock->page, 1, MADV_DONTNEED);
	ioctl(clock->fd, PERF_EVENT_IOC_ENABLE, 0);
	*(volatile unsigned char *)clock->page = 1;
	ioctl(clock->fd, PERF_EVENT_IOC_DISABLE, 0);
	ring_read(&clock->ring, note_time, &time);
	return time;
}

static void put(const struct sample_clock *clock, bool at_zero, struct pd_buffer *b)
{
	struct pd_private priv = { .kind = PD_PRIVATE_CLOCK, .time = sample_clock_read(clock) };
	uint64_t date = pd_clock_read(CLOCK_REALTIME);

	if (!priv.time)
		return;
	if (at_zero) {
		date -= priv.time;
		priv.time = 0;
	}

	size_t start = pd_private_begin(b, &priv);

	pd_put_varint(b, date);
	pd_private_end(b, start);
}

void sample_clock_put(const struct sample_clock *clock, struct pd_buffer *b)
{
	put(clock, false, b);
}

void sample_clock_put_epoch(const struct sample_clock *clock, struct pd_buffer *b)
{
	put(clock, true, b);
}

void sample_clock_close(struct sample_clock *clock)
{
	ring_unmap(&clock->ring);
	if (clock->page && clock->page != MAP_FAILED)
		munmap(clock->page, 1);
	if (clock->fd >= 0)
		close(clock->fd);
}
