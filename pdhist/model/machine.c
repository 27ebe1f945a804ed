#include "pdhist/model/machine.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "common/record/timing.h"
#include "common/stream/order.h"

enum { PROT_SIMPLEPERF_JIT = 0x4000, SIMPLEPERF_KALLSYMS = 32769 };

void machine_init(struct machine *m, const struct pd_meta *meta)
{
	*m = (struct machine){ .meta = meta, .kernel = space_new() };
	threads_init(&m->threads);
}

void machine_free(struct machine *m)
{
	threads_free(&m->threads);
	space_release(m->kernel);
	if (m->bpf)
		space_release(m->bpf);
	dsos_free(&m->dsos);
	free(m->kallsyms.data);
}

static void insert(struct machine *m, struct address_space **space, const struct map *map)
{
	*space = space_insert(*space, map, ++m->versions);
}

static void keep_module(void *machine, const struct map *map)
{
	struct machine *m = machine;

	if (map->dso->kind != DSO_KERNEL)
		insert(m, &m->kernel, map);
}

/* Old recorders mapped the kernel over all of memory, so the modules are inserted again on top. */
static void map_kernel(struct machine *m, struct map *map)
{
	struct address_space *old = m->kernel;

	if (map->start + map->size == 0)
		map->size = UINT64_MAX - map->start;
	m->kernel_dso = map->dso;
	m->kernel = space_new();
	insert(m, &m->kernel, map);
	space_visit(old, 0, keep_module, m);
	space_release(old);
}

static void apply_mmap(struct machine *m, const struct pd_mmap *mmap, unsigned cpumode,
		       uint64_t time)
{
	struct map map = { .start = mmap->start, .size = mmap->len };

	if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (cpumode == PERF_RECORD_MISC_KERNEL) {
		map.dso = dsos_for_kernel(&m->dsos, mmap);
		if (map.dso->kind == DSO_KERNEL)
			map_kernel(m, &map);
		else
			insert(m, &m->kernel, &map);
	} else {
		struct process *process = threads_get(&m->threads, mmap->pid, mmap->tid)->process;

		map.dso = dsos_for_user(&m->dsos, mmap, time, process->perf_map, m->meta);
		map.dso->by_address |= !!(mmap->prot & PROT_SIMPLEPERF_JIT);
		map.delta = map.dso->kind == DSO_FILE && !map.dso->by_address
				? mmap->pgoff - mmap->start
				: 0;
		insert(m, &process->space, &map);
		if (mmap->prot & PROT_EXEC)
			copied_code_apply(process, mmap, &map, &m->versions);
	}
	if (!dso_has_code(map.dso) && mmap->prot & PROT_EXEC)
		map.dso->first_map = map;
}

static bool apply_ksymbol(struct machine *m, const struct pd_record *rec)
{
	struct pd_cursor c = pd_body(rec);
	struct map map = { .start = pd_u64(&c) };

	map.size = pd_u32(&c);

	bool is_system_call = pd_u16(&c) == PD_KSYMBOL_SYSTEM_CALL;
	bool gone = pd_u16(&c) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	const char *name = pd_cstr(&c);
	struct map there = *space_find(m->kernel, map.start);
	bool generated = there.dso && there.dso->kind == DSO_KSYMBOL;

	if (c.overrun)
		return false;
	if (!gone) {
		map.dso = dsos_for_ksymbol(&m->dsos, name, map.start,
					   generated ? &there.dso->covered : &there);
		if (is_system_call) {
			free(map.dso->name);
			map.dso->name = pd_strdup("[syscalls]");
			map.dso->is_system_call = true;
		}
		insert(m, &m->kernel, &map);
	} else if (generated) {
		there.dso = there.dso->covered.dso;
		insert(m, &m->kernel, &there);
	}
	return true;
}

static void apply_update(struct machine *m, const struct pd_record *rec)
{
	struct pd_piece piece;

	if (!pd_parse_piece(rec, PD_UPDATE_SIMPLEPERF, &piece) || piece.tag != SIMPLEPERF_KALLSYMS)
		return;
	if (piece.first) {
		m->kallsyms.size = 0;
		pd_u32(&piece.data); /* its length; only NULs follow the text */
	}
	pd_put(&m->kallsyms, piece.data.pos,
	       strnlen((const char *)piece.data.pos, pd_left(&piece.data)));
}

bool machine_apply(struct machine *m, const struct pd_record *rec)
{
	uint16_t cpumode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct pd_build_id_record listed;
	struct pd_mmap mmap;
	struct pd_comm comm;
	struct pd_task task;
	bool ok = true;

	switch (rec->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		ok = pd_parse_mmap(rec, &mmap);
		if (ok)
			apply_mmap(m, &mmap, cpumode, pd_record_time(m->meta, rec));
		break;
	case PERF_RECORD_COMM:
		ok = pd_parse_comm(rec, &comm);
		if (ok)
			threads_comm(&m->threads, &comm, rec->misc & PERF_RECORD_MISC_COMM_EXEC);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		ok = pd_parse_task(rec, &task);
		if (ok && rec->type == PERF_RECORD_EXIT)
			threads_exit(&m->threads, &task);
		else if (ok) /* FORK_EXEC marks a record that the recorder synthesized */
			threads_fork(&m->threads, &task, !(rec->misc & PERF_RECORD_MISC_FORK_EXEC));
		break;
	case PERF_RECORD_KSYMBOL:
		return apply_ksymbol(m, rec);
	case PD_RECORD_EVENT_UPDATE:
		apply_update(m, rec);
		break;
	case PD_RECORD_BUILD_ID:
		ok = pd_parse_build_id_record(rec, &listed);
		if (ok && listed.build_id.size)
			dsos_set_build_id(&m->dsos, cpumode, &listed);
		break;
	default:
		break;
	}
	return ok;
}

static void mark(void *mapped, const struct map *map)
{
	((bool *)mapped)[map->dso->number] = true;
}

void machine_prune_dsos(struct machine *m, void (*free_binary)(struct binary *b))
{
	bool *mapped = pd_alloc(m->dsos.all.count, sizeof(*mapped));
	uint64_t visit = ++m->versions;
	size_t at = 0;

	space_visit(m->kernel, visit, mark, mapped);
	if (m->bpf)
		space_visit(m->bpf, visit, mark, mapped);
	for (const struct thread *thread; (thread = pd_map_next(&m->threads.by_tid, &at));) {
		space_visit(thread->process->space, visit, mark, mapped);
		space_visit(thread->process->code, visit, mark, mapped);
	}
	dsos_keep(&m->dsos, mapped, free_binary);
	free(mapped);
}
