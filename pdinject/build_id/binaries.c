#include "pdinject/build_id/binaries.h"

#include <stdlib.h>

static enum binary_kind kind_of(const char *name, bool in_kernel)
{
	if (!in_kernel)
		return strcmp(name, VDSO_NAME) == 0 ? BINARY_VDSO : BINARY_FILE;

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

/* Keep a number that may be unknown (0); true if it contradicts the one that is known. */
static bool contradicts(uint64_t *known, uint64_t seen)
{
	if (!*known)
		*known = seen;
	return seen && seen != *known;
}

void binary_mapped(struct binary *binary, const struct pd_mmap *mmap, uint64_t time)
{
	if (mmap->build_id.size) {
		binary->carried = mmap->build_id;
		return;
	}
	binary->pid = mmap->pid;
	binary->ambiguous |= contradicts(&binary->ino, mmap->ino);
	binary->ambiguous |= contradicts(&binary->ino_generation, mmap->ino_generation);
	/* A 32-bit process has a vDSO of its own, under the same name. */
	if (binary->kind == BINARY_VDSO)
		binary->ambiguous |= (mmap->start > UINT32_MAX) != (UINTPTR_MAX > UINT32_MAX);
	if (time < binary->time)
		binary->time = time;
}
