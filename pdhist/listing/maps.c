#include "pdhist/listing/listing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "pdhist/input/recording.h"

/* Append line, which this frees, and then name with its control characters escaped. */
static void put_line(struct pd_buffer *text, char *line, const char *name)
{
	pd_put(text, line, strlen(line));
	pd_put_escaped(text, name);
	pd_put(text, "\n", 1);
	free(line);
}

struct listing {
	struct dsos *dsos;
	struct pd_buffer *text;
};

static void list_map(void *context, const struct map *map)
{
	const struct listing *listing = context;
	const struct dso *dso = map->dso;
	struct pd_build_id id = dsos_build_id(listing->dsos, dso);
	char digits[PD_BUILD_ID_TEXT];

	put_line(listing->text,
		 pd_format("  %016" PRIx64 "-%016" PRIx64 " %08" PRIx64 " %-40s ", map->start,
			   map->start + map->size,
			   dso->kind == DSO_FILE ? map->start + map->delta : 0,
			   id.size ? pd_build_id_text(&id, digits) : "-"),
		 dso->kind == DSO_KERNEL || dso->kind == DSO_JIT ? dso->name : dso->path);
}

static void list_space(struct machine *m, struct address_space *space, struct pd_buffer *text)
{
	space_visit(space, 0, list_map, &(struct listing){ &m->dsos, text });
}

static int compare_tids(const void *a, const void *b)
{
	return PD_COMPARE((*(struct thread *const *)a)->tid, (*(struct thread *const *)b)->tid);
}

static void list_processes(struct machine *m, struct filter *filter, struct pd_buffer *text)
{
	PD_ARRAY(struct thread *) leaders = { 0 };
	size_t at = 0;

	for (struct thread *t; (t = pd_map_next(&m->threads.by_tid, &at));)
		if (t->tid == t->process->pid && t->process->space->count &&
		    range_filter_passes(&filter->tgids, (uint32_t)t->tid) &&
		    name_filter_passes(&filter->comms, t->comm ? t->comm : "", NULL))
			*PD_PUSH(leaders) = t;
	if (leaders.count)
		qsort(leaders.items, leaders.count, sizeof(struct thread *), compare_tids);
	for (size_t n = 0; n < leaders.count; n++) {
		const struct thread *t = leaders.items[n];

		put_line(text, pd_format("process %d ", t->tid), t->comm ? t->comm : "[unknown]");
		list_space(m, t->process->space, text);
	}
	free(leaders.items);
}

void maps_list(struct pd_reader *in, struct options *opt, struct pd_buffer *text)
{
	struct machine machine;

	machine_init(&machine, &in->meta);
	machine.threads.exited_max = SIZE_MAX;
	recording_replay(in, &machine);
	put_line(text, pd_strdup("kernel"), "");
	list_space(&machine, machine.kernel, text);
	list_processes(&machine, &opt->filter, text);
	machine_free(&machine);
}
