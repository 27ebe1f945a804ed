#include "pdinject/build_id/binaries.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/clock.h"

#include "common/binary/elf_id.h"

static enum binary_kind kind_of(const char *name, bool in_kernel)
{
	if (!in_kernel)
		return strcmp(name, VDSO_NAME) == 0 || strcmp(name, PD_VDSO32_NAME) == 0
			   ? BINARY_VDSO
			   : BINARY_FILE;

	return pd_is_kernel_image(name) ? BINARY_KERNEL : BINARY_MODULE;
}

struct binary *binaries_get(struct binaries *b, const char *name, bool in_kernel,
			    const struct pd_build_id *id)
{
	enum binary_kind kind = kind_of(name, in_kernel);
	const char *path = kind == BINARY_KERNEL ? PD_KERNEL_NAME : name;
	struct pd_probe probe = pd_index_probe(&b->index, pd_hash_bytes(path, strlen(path)));

	for (uint32_t n; pd_index_next(&b->index, &probe, &n);)
		if (b->all.items[n]->kind == kind && b->all.items[n]->by_id == (id != NULL) &&
		    (!id || pd_build_id_equal(id, &b->all.items[n]->stated)) &&
		    strcmp(b->all.items[n]->path, path) == 0)
			return b->all.items[n];
	pd_index_add(&b->index, &probe, b->all.count);

	struct binary *binary = pd_alloc(1, sizeof(*binary));
	binary->path = pd_strdup(path);
	binary->kind = kind;
	binary->by_id = id != NULL;
	if (id)
		binary->stated = *id;
	binary->time = UINT64_MAX;
	*PD_PUSH(b->all) = binary;
	return binary;
}

void binaries_free(struct binaries *b)
{
	for (size_t i = 0; i < b->all.count; i++) {
		free(b->all.items[i]->path);
		free(b->all.items[i]);
	}
	free(b->all.items);
	pd_index_free(&b->index);
}

static bool contradicts(uint64_t known, uint64_t seen) /* either may be 0, for unknown */
{
	return known && seen && seen != known;
}

bool binary_is_other_file(const struct binary *binary, const struct pd_mmap *mmap)
{
	if (binary->kind == BINARY_VDSO) /* a 32-bit pd has no way to that of a 64-bit process */
		return mmap->start > UINTPTR_MAX;
	return contradicts(binary->ino, mmap->ino) ||
	       contradicts(binary->ino_generation, mmap->ino_generation);
}

uint64_t binary_write_time(const struct binary *binary)
{
	struct stat status;

	if (stat(binary->path, &status) != 0 || (uint32_t)status.st_ino != (uint32_t)binary->ino)
		return 0;
	return (uint64_t)status.st_mtim.tv_sec * PD_SECOND + (uint64_t)status.st_mtim.tv_nsec;
}

void binary_mapped(struct binary *binary, const struct pd_mmap *mmap, uint64_t time)
{
	if (mmap->build_id.size) {
		binary->carried = mmap->build_id;
		return;
	}
	binary->pid = mmap->pid;
	binary->ambiguous |= binary_is_other_file(binary, mmap);
	binary->ino = binary->ino ? binary->ino : mmap->ino;
	binary->ino_generation =
	    binary->ino_generation ? binary->ino_generation : mmap->ino_generation;
	if (time < binary->time)
		binary->time = time;
}

int binary_open_vdso(const struct binary *binary)
{
	return strcmp(binary->path, PD_VDSO32_NAME) == 0 ? pd_open_vdso32() : pd_open_vdso();
}
