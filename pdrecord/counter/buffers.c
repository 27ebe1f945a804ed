#include "pdrecord/counter/buffers.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "pdrecord/counter/refusal.h"
#include "pdrecord/event/trial_open.h"

enum {
	RING_BYTES_SIDEBAND = 256 << 10,
	RING_BYTES_DEFAULT = 512 << 10, /* what perf_event_mlock_kb allows by default */
	RING_BYTES_STACKS = 4 << 20,
	RING_BYTES_CALLS = 16 << 20, /* and of probes; a busy thread fills that in 50 ms */
	RINGS_BYTES_MAX = 128 << 20, /* of one kind, for all CPUs; but a ring may always have: */
	RING_BYTES_SURE = 2 << 20,
	AUX_BYTES_DEFAULT = 4 << 20,

	DUMPS_MIN = 32, /* that a ring is to hold */
	THINNED_DUMPS_MIN = 128,
	SMALL_DUMP = 8192, /* of which a ring need hold only: */
	SMALL_DUMPS_MIN = 8,
	SAMPLE_BYTES = 512, /* without its dump */

	TIMEOUT_MIN = 2 * PD_MILLISECOND,
	TIMEOUT_IF_READ = 10 * PD_MILLISECOND,
};

static bool has_ring(const struct counter *c) /* those that only count have none */
{
	return c->event->attr.sample_id_all;
}

/* Counters that have the same share a ring. */
static int key_of(const struct counter *c)
{
	return c->event->has_own_ring ? (int)(c->event->index + 1) << 16 | c->cpu : c->cpu;
}

static struct cpu_buffer *buffer_of(const struct buffers *buffers, const struct counter *c)
{
	size_t low = 0;

	for (size_t end = buffers->count; end - low > 1;) {
		size_t middle = low + (end - low) / 2;

		*(key_of(buffers->items[middle].owner) <= key_of(c) ? &low : &end) = middle;
	}
	return &buffers->items[low];
}

static size_t bytes_wanted(const struct event *event)
{
	if (event->is_call || event->is_uprobe)
		return RING_BYTES_CALLS;
	if (event->attr.sample_stack_user ||
	    (event->on_whole_cpus && (event->attr.mmap || event->attr.context_switch)))
		return RING_BYTES_STACKS;
	return event_is_dummy(event) && !event->attr.context_switch ? RING_BYTES_SIDEBAND
								    : RING_BYTES_DEFAULT;
}

static bool map_one(struct cpu_buffer *buffer, size_t bytes, size_t aux_bytes)
{
	size_t page = (size_t)getpagesize();
	struct ring *ring = &buffer->ring;
	int fd = buffer->owner->fd;

	if (!ring_map(ring, fd, bytes))
		return false;
	if (!buffer->owner->event->has_aux)
		return true;
	ring->control->aux_offset = page + bytes;
	ring->control->aux_size = aux_bytes;

	void *base =
	    mmap(NULL, aux_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)(page + bytes));

	if (base == MAP_FAILED)
		return false;
	ring->aux = base;
	ring->aux_size = aux_bytes;
	return true;
}

/* All or none, each with at most `most` bytes.  Gives 0 or an errno. */
static int map_all(struct buffers *buffers, const size_t *wanted, size_t most, size_t aux_bytes)
{
	for (size_t i = 0; i < buffers->count; i++) {
		if (map_one(&buffers->items[i], MIN(wanted[i], most), aux_bytes))
			continue;

		int error = errno;

		for (size_t k = 0; k <= i; k++)
			ring_unmap(&buffers->items[k].ring);
		return error;
	}
	return 0;
}

/* A size that was not asked for is halved until all fit in the memory that we may lock. */
static bool map_fitting(struct buffers *buffers, const struct counters *set,
			const struct options *opt)
{
	size_t page = (size_t)getpagesize(), most = 0, aux_bytes = 0, cpus = 0;
	size_t *wanted = pd_alloc(buffers->count, sizeof(*wanted));
	int error;

	for (const struct counter *c = set->all.items; c < set->all.items + set->all.count; c++) {
		if (!has_ring(c))
			continue;

		size_t *bytes = &wanted[buffer_of(buffers, c) - buffers->items];

		*bytes =
		    opt->ring_pages ? opt->ring_pages * page : MAX(*bytes, bytes_wanted(c->event));
		most = MAX(most, *bytes);
		cpus = MAX(cpus, c->event->cpus.count);
		if (c->event->has_aux)
			aux_bytes = opt->aux_pages ? opt->aux_pages * page : AUX_BYTES_DEFAULT;
	}
	while (!opt->ring_pages && most > RING_BYTES_SURE && most * cpus > RINGS_BYTES_MAX)
		most /= 2;
	while ((error = map_all(buffers, wanted, most, aux_bytes))) {
		bool ring_gives = !opt->ring_pages && most > page;
		bool aux_gives = !opt->aux_pages && aux_bytes > page;

		if ((!ring_gives && !aux_gives) || (error != EPERM && error != ENOMEM))
			break;
		if (aux_gives && (aux_bytes >= most || !ring_gives))
			aux_bytes /= 2;
		else
			most /= 2;
	}
	free(wanted);
	if (error && !opt->stat)
		refusal_of_rings(buffers->count, most + aux_bytes, error);
	if (!opt->stat)
		pd_note("%zu descriptors, %zu buffers of up to %zu KB", set->all.count,
			buffers->count, (most + aux_bytes) / 1024);
	return !error;
}

static void share_ring(const struct counter *owner, int fd)
{
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner->fd) != 0)
		pd_fail_errno("%s: cannot share the buffer of CPU %d", owner->event->base_name,
			      owner->cpu);
}

/* A ring wakes those who poll any of its events, and this one lives as long as we do. */
static int open_listener(const struct counter *owner)
{
	struct perf_event_attr attr = trial_dummy();

	attr.use_clockid = owner->event->attr.use_clockid;
	attr.clockid = owner->event->attr.clockid;

	int fd = trial_open(&attr, 0, owner->cpu, -1, 0);

	share_ring(owner, fd);
	return fd;
}

struct buffers buffers_map(const struct counters *set, const struct options *opt)
{
	const struct counter *end = set->all.items + set->all.count;
	struct id_set keys = { 0 };

	for (const struct counter *c = set->all.items; c < end; c++)
		if (has_ring(c))
			id_set_add(&keys, key_of(c));

	struct buffers buffers = { pd_alloc(keys.count + 1, sizeof(struct cpu_buffer)),
				   keys.count };

	for (const struct counter *c = set->all.items; c < end; c++) {
		struct cpu_buffer *buffer = &buffers.items[id_set_place(&keys, key_of(c))];

		if (has_ring(c) &&
		    (!buffer->owner || (c->event->has_aux && !buffer->owner->event->has_aux)))
			*buffer = (struct cpu_buffer){ .owner = c,
						       .listener = -1,
						       .lock = PTHREAD_MUTEX_INITIALIZER };
	}
	free(keys.items);
	if (!buffers.count || !map_fitting(&buffers, set, opt))
		buffers.count = 0;
	for (const struct counter *c = set->all.items; buffers.count && c < end; c++) {
		struct cpu_buffer *buffer = buffer_of(&buffers, c);

		if (c == buffer->owner && c->event->is_read)
			buffer->listener = open_listener(c);
		else if (c != buffer->owner && has_ring(c))
			share_ring(buffer->owner, c->fd);
	}
	return buffers;
}

bool buffers_fit_dumps(const struct buffers *buffers, const struct counters *set)
{
	bool has_changed = false;

	for (const struct counter *c = set->all.items; c < set->all.items + set->all.count; c++) {
		uint32_t *dump = &c->event->attr.sample_stack_user;
		size_t ring = *dump ? buffer_of(buffers, c)->ring.size : 0;
		size_t fitting = MAX(ring / (c->event->thinning ? THINNED_DUMPS_MIN : DUMPS_MIN),
				     MIN(ring / SMALL_DUMPS_MIN, SMALL_DUMP));

		if (*dump > fitting && !c->event->call_graph.dump_size) {
			*dump = (uint32_t)fitting;
			has_changed = true;
		} else if (*dump && *dump + SAMPLE_BYTES > ring) {
			pd_misuse("a buffer of %zu KB cannot hold a dump of %u bytes; raise -m, or "
				  "give dwarf a smaller size",
				  ring / 1024, *dump);
		}
	}
	return has_changed;
}

static void put_index(struct pd_buffer *b, const struct counter *counter, size_t queue)
{
	size_t start = pd_record_begin(b, PD_RECORD_ID_INDEX, 0);

	pd_put64(b, 1);
	pd_put64(b, counter->id);
	pd_put64(b, queue);
	pd_put64(b, (uint64_t)counter->cpu);
	pd_put64(b, (uint64_t)counter->tid);
	pd_record_end(b, start);
}

void buffers_announce(const struct buffers *buffers, const struct counters *set,
		      struct pd_buffer *b)
{
	ring_put_time_conv(&buffers->items[0].ring, b);

	size_t before = b->size;

	for (const struct counter *c = set->all.items; c < set->all.items + set->all.count; c++)
		if (c->event->has_aux)
			put_index(b, c, (size_t)(buffer_of(buffers, c) - buffers->items));
	if (b->size == before)
		return;

	size_t start = pd_record_begin(b, PD_RECORD_AUXTRACE_INFO, 0);

	pd_put32(b, PD_AUX_KIND_CPUMSF);
	pd_put32(b, 0);
	pd_record_end(b, start);
}

uint64_t buffers_timeout(const struct buffers *buffers, const struct counters *set)
{
	uint64_t timeout = PD_NEVER;

	for (const struct counter *c = set->all.items; c < set->all.items + set->all.count; c++) {
		uint64_t frequency = event_frequency(c->event);
		uint64_t rate = frequency * c->event->attr.sample_stack_user;

		if (rate)
			timeout = MIN(timeout, buffer_of(buffers, c)->ring.size / 4 *
						   (uint64_t)PD_SECOND / rate);
		if (c->event->is_read && !frequency)
			timeout = MIN(timeout, TIMEOUT_IF_READ);
	}
	return MAX(timeout, TIMEOUT_MIN);
}

uint64_t buffer_count_lost(const struct cpu_buffer *buffer, const struct counters *set)
{
	struct counter_value value;
	uint64_t lost = 0;

	for (const struct counter *c = set->all.items; c < set->all.items + set->all.count; c++)
		if (has_ring(c) && key_of(c) == key_of(buffer->owner) && counter_read(c, &value))
			lost += value.lost;
	return lost;
}

void buffer_release(struct cpu_buffer *buffer, uint64_t place)
{
	buffer->most_used = MAX(buffer->most_used, ring_used(&buffer->ring));
	if (buffer->listener >= 0 && pthread_mutex_trylock(&buffer->lock) == 0) {
		buffer->released = (struct ring_checkpoint){ place, buffer->thinner };
		pthread_mutex_unlock(&buffer->lock);
	}
	ring_release(&buffer->ring, place);
}

bool buffer_catch_up(struct cpu_buffer *buffer, struct ring_checkpoint *at)
{
	uint64_t tail = ring_tail(&buffer->ring);

	if (at->place < tail && pthread_mutex_trylock(&buffer->lock) == 0) {
		*at = buffer->released;
		pthread_mutex_unlock(&buffer->lock);
	}
	return at->place >= tail;
}

void buffers_unmap(struct buffers *buffers)
{
	for (size_t i = 0; i < buffers->count; i++) {
		ring_unmap(&buffers->items[i].ring);
		if (buffers->items[i].listener >= 0)
			close(buffers->items[i].listener);
	}
	free(buffers->items);
}
