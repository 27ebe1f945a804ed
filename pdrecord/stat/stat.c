#include "pdrecord/stat/stat.h"

#include <stdlib.h>

enum { THREADS_MAX = 2700 }; /* what one record can list; more are summed as one */
enum { CONFIG_AGGREGATION, CONFIG_INTERVAL, CONFIG_SCALE, AGGREGATE_ALL = 1 };
enum { ROUND_INTERVAL, ROUND_FINAL };

/* Counts are given for each CPU, or else for each thread. */
size_t stat_places(const struct target *target)
{
	if (target->kind == TARGET_CPUS)
		return target->cpus.count;
	return target->threads.count <= THREADS_MAX ? target->threads.count : 1;
}

static size_t place_of(const struct target *target, const struct counter *c)
{
	if (target->kind == TARGET_CPUS)
		return id_set_place(&target->cpus, c->cpu);
	return stat_places(target) > 1 ? id_set_place(&target->threads, c->tid) : 0;
}

void stat_put_start(struct pd_buffer *b, const struct target *target, uint64_t interval)
{
	bool by_cpu = target->kind == TARGET_CPUS;
	size_t threads = by_cpu ? 1 : stat_places(target), cpus = by_cpu ? target->cpus.count : 1;
	size_t start = pd_record_begin(b, PD_RECORD_THREAD_MAP, 0);

	pd_put64(b, threads);
	for (size_t i = 0; i < threads; i++) {
		pd_put64(b, (uint64_t)target->threads.items[i]);
		pd_put_zeros(b, 16); /* its name */
	}
	pd_record_end(b, start);

	start = pd_record_begin(b, PD_RECORD_CPU_MAP, 0);
	pd_put(b, (uint16_t[]){ 0 /* a list */, (uint16_t)cpus }, 4);
	for (size_t i = 0; i < cpus; i++)
		pd_put(b, &(uint16_t){ by_cpu ? (uint16_t)target->cpus.items[i] : UINT16_MAX }, 2);
	pd_put_zeros(b, (start - b->size) % 8);
	pd_record_end(b, start);

	const uint64_t config[] = { 3,
				    CONFIG_AGGREGATION,
				    AGGREGATE_ALL,
				    CONFIG_INTERVAL,
				    interval / PD_MILLISECOND,
				    CONFIG_SCALE,
				    1 };

	start = pd_record_begin(b, PD_RECORD_STAT_CONFIG, 0);
	pd_put(b, config, sizeof(config));
	pd_record_end(b, start);
}

/* A task's counter that is tied to some CPUs waits while the task is elsewhere: that is no loss. */
static struct counter_value read_counter(const struct counter *c)
{
	struct counter_value reading;

	counter_read(c, &reading);
	if (c->tid != -1 && (c->cpu != -1 || c->event->one_core_type))
		reading.enabled = reading.running;
	return reading;
}

struct counter_value *stat_read(const struct event_list *events, const struct counters *set,
				const struct target *target)
{
	size_t places = stat_places(target);
	struct counter_value *sums = pd_alloc(events->count * places, sizeof(*sums));

	for (size_t i = 0; i < set->all.count; i++) {
		const struct counter *c = &set->all.items[i];
		struct counter_value value = read_counter(c);

		if (!c->event->is_hidden)
			counter_value_add(&sums[c->event->index * places + place_of(target, c)],
					  &value);
	}
	return sums;
}

void stat_put_round(struct pd_buffer *b, const struct event_list *events,
		    const struct counter_value *sums, const struct target *target, uint64_t elapsed,
		    const struct pd_buffer *final)
{
	size_t places = stat_places(target), start;
	bool by_cpu = target->kind == TARGET_CPUS;

	for (size_t i = 0; i < event_list_declared(events).count * places; i++) {
		start = pd_record_begin(b, PD_RECORD_STAT, 0);
		pd_put64(b, events->items[i / places].ids.items[0]);
		pd_put32(b, by_cpu ? (uint32_t)target->cpus.items[i % places] : UINT32_MAX);
		pd_put32(b, by_cpu ? 0 : (uint32_t)(i % places));
		pd_put64(b, sums[i].value);
		pd_put64(b, sums[i].enabled);
		pd_put64(b, sums[i].running);
		pd_record_end(b, start);
	}
	start = pd_record_begin(b, PD_RECORD_STAT_ROUND, 0);
	pd_put64(b, final ? ROUND_FINAL : ROUND_INTERVAL);
	pd_put64(b, elapsed);
	if (final && final->size)
		pd_put(b, final->data, final->size);
	pd_record_end(b, start);
}

void stat_report(const struct event_list *events, const struct counters *set)
{
	struct counter_value *sums = pd_alloc(events->count, sizeof(*sums));
	const char *name = NULL;
	size_t idle = 0;

	for (size_t i = 0; i < set->all.count; i++) {
		const struct counter *c = &set->all.items[i];
		struct counter_value reading = read_counter(c);

		sums[c->event - events->items].enabled += reading.enabled;
		sums[c->event - events->items].running += reading.running;
	}
	for (size_t i = 0; i < events->count; i++)
		if (sums[i].enabled && !sums[i].running && !idle++)
			name = events->items[i].base_name;
	if (idle)
		pd_warn("%s%s never got a turn on the PMU; count fewer events, or for longer", name,
			idle > 1 ? " and others" : "");
	free(sums);
}
