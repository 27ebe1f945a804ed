#include "pdhist/model/dsos.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "common/binary/elf_id.h"
#include "common/binary/kernel.h"

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

static char *shown_name(const struct dso *dso)
{
	if (dso->kind == DSO_KERNEL)
		return pd_strdup(PD_KERNEL_NAME);
	if (dso->kind == DSO_JIT)
		return pd_format("[JIT] tid %d", dso->pid);
	if (dso->kind == DSO_KSYMBOL)
		return pd_strdup(dso->covered.dso ? dso->covered.dso->name : dso->path);

	char *module = dso->kind == DSO_MODULE ? pd_module_name(dso->path) : NULL;
	char *name = module ? pd_format("[%s]", module) : pd_strdup(base_name(dso->path));

	free(module);
	return name;
}

static uint64_t hash_of(const struct dso *dso, const char *path)
{
	return pd_hash(pd_hash_bytes(path, strlen(path)),
		       dso->base + dso->inode + (dso->generation << 32) + (dso->device << 16) +
			   pd_load64(dso->build_id.bytes));
}

/* One path can stand for several files in turn, or at once in different containers. */
static struct dso *intern(struct dsos *dsos, const struct dso *wanted, const char *path)
{
	struct pd_probe probe = pd_index_probe(&dsos->index, hash_of(wanted, path));

	for (uint32_t n; pd_index_next(&dsos->index, &probe, &n);) {
		struct dso *dso = dsos->all.items[n];

		if (dso->kind == wanted->kind && dso->base == wanted->base &&
		    dso->inode == wanted->inode && dso->device == wanted->device &&
		    dso->generation == wanted->generation && dso->is_vdso32 == wanted->is_vdso32 &&
		    !memcmp(&dso->perf_map, &wanted->perf_map, sizeof(dso->perf_map)) &&
		    pd_build_id_equal(&dso->build_id, &wanted->build_id) &&
		    strcmp(dso->path, path) == 0)
			return dso;
	}

	struct dso *dso = pd_alloc(1, sizeof(*dso));

	*dso = *wanted;
	dso->number = (uint32_t)dsos->all.count;
	dso->path = pd_strdup(path);
	dso->name = shown_name(dso);
	pd_index_add(&dsos->index, &probe, dsos->all.count);
	return *PD_PUSH(dsos->all) = dso;
}

static bool is_vdso32(const struct pd_mmap *mmap, const struct pd_meta *meta)
{
	if (mmap->start > UINT32_MAX || strcmp(mmap->filename, "[vdso]") != 0)
		return false;

	const char *machine = pd_feature_text(meta, PD_FEATURE_ARCH);

	return *machine ? strstr(machine, "64") || strcmp(machine, "s390x") == 0
			: sizeof(void *) == 8;
}

struct dso *dsos_for_user(struct dsos *dsos, const struct pd_mmap *mmap, uint64_t time,
			  struct pd_map_id perf_map, const struct pd_meta *meta)
{
	bool anonymous = pd_mmap_is_anonymous(mmap);
	const char *path = mmap->filename;

	if (pd_mmap_is_generated(mmap)) {
		char *map_path = pd_format("/tmp/perf-%d.map", mmap->pid);
		struct dso *dso = intern(
		    dsos, &(struct dso){ .kind = DSO_JIT, .pid = mmap->pid, .perf_map = perf_map },
		    map_path);

		free(map_path);
		return dso;
	}
	if (anonymous || (path[0] == '[' && strncmp(path, "[vdso", 5) != 0))
		return intern(dsos, &(struct dso){ .kind = DSO_MEMORY }, path);

	struct dso wanted = { .kind = DSO_FILE,
			      .build_id = mmap->build_id,
			      .device = makedev(mmap->maj, mmap->min),
			      .inode = mmap->ino,
			      .generation = mmap->ino_generation,
			      .is_vdso32 = is_vdso32(mmap, meta),
			      .time = time };
	struct dso *dso = intern(dsos, &wanted, path);

	dso->pid = mmap->pid;
	return dso;
}

struct dso *dsos_for_kernel(struct dsos *dsos, const struct pd_mmap *mmap)
{
	bool kernel = pd_is_kernel_image(mmap->filename);
	struct dso wanted = { .kind = kernel ? DSO_KERNEL : DSO_MODULE,
			      .base = kernel ? mmap->pgoff : mmap->start,
			      .build_id = mmap->build_id };

	return intern(dsos, &wanted, mmap->filename);
}

struct dso *dsos_for_ksymbol(struct dsos *dsos, const char *name, uint64_t address,
			     const struct map *covered)
{
	return intern(
	    dsos, &(struct dso){ .kind = DSO_KSYMBOL, .base = address, .covered = *covered }, name);
}

static struct build_id_entry *find_build_id(struct dsos *dsos, const char *path,
					    struct pd_probe *probe)
{
	*probe = pd_index_probe(&dsos->build_ids_index, pd_hash_bytes(path, strlen(path)));
	for (uint32_t n; pd_index_next(&dsos->build_ids_index, probe, &n);)
		if (strcmp(dsos->build_ids.items[n].path, path) == 0)
			return &dsos->build_ids.items[n];
	return NULL;
}

void dsos_set_build_id(struct dsos *dsos, uint16_t cpumode, const struct pd_build_id_record *listed)
{
	bool kernel = cpumode == PERF_RECORD_MISC_KERNEL && pd_is_kernel_image(listed->path);
	const char *path = kernel ? PD_KERNEL_NAME : listed->path;
	struct pd_probe probe;

	if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER)
		return;

	struct build_id_entry *entry = find_build_id(dsos, path, &probe);

	if (!entry) {
		pd_index_add(&dsos->build_ids_index, &probe, dsos->build_ids.count);
		entry = PD_PUSH(dsos->build_ids);
		entry->path = pd_strdup(path);
	}
	entry->id = listed->build_id;
}

struct pd_build_id dsos_build_id(struct dsos *dsos, const struct dso *dso)
{
	struct pd_probe probe;
	const char *path = dso->kind == DSO_KERNEL ? PD_KERNEL_NAME
			   : dso->is_vdso32	   ? PD_VDSO32_NAME
						   : dso->path;
	const struct build_id_entry *entry = find_build_id(dsos, path, &probe);

	return dso->build_id.size || !entry ? dso->build_id : entry->id;
}

static void dso_free(struct dso *dso)
{
	free(dso->name);
	free(dso->path);
	free(dso);
}

void dsos_keep(struct dsos *dsos, const bool *wanted, void (*free_binary)(struct binary *b))
{
	uint32_t kept = 0;

	pd_index_free(&dsos->index);
	for (size_t n = 0; n < dsos->all.count; n++) {
		struct dso *dso = dsos->all.items[n];

		if (!wanted[n] && dso->kind != DSO_KERNEL && dso->kind != DSO_MODULE) {
			free_binary(dso->binary);
			dso_free(dso);
			continue;
		}

		struct pd_probe probe = pd_index_probe(&dsos->index, hash_of(dso, dso->path));

		for (uint32_t other; pd_index_next(&dsos->index, &probe, &other);)
			continue;
		pd_index_add(&dsos->index, &probe, kept);
		dso->number = kept;
		dsos->all.items[kept++] = dso;
	}
	dsos->all.count = kept;
}

void dsos_free(struct dsos *dsos)
{
	for (size_t n = 0; n < dsos->all.count; n++)
		dso_free(dsos->all.items[n]);
	for (size_t n = 0; n < dsos->build_ids.count; n++)
		free(dsos->build_ids.items[n].path);
	free(dsos->all.items);
	free(dsos->build_ids.items);
	pd_index_free(&dsos->index);
	pd_index_free(&dsos->build_ids_index);
}
