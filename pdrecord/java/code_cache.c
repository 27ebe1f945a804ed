#include "pdrecord/java/code_cache.h"

#include <stdlib.h>
#include <sys/param.h>

enum { CACHE_BYTES_MAX = 24 << 20, INLINED_MAX = 256, SEGMAP_STEPS_MAX = 1 << 12 };

/* A compiled method's debug information. */
struct nmethod {
	uint64_t method, code;
	uint64_t pcs, nr_pcs; /* its PcDescs, by rising pc */
	uint64_t scopes, metadata;
};

/*
 * The segment map has a byte for each segment: how many to step back, 0 at a block, or 255 if free.
 */
static uint64_t blob_at(struct view *v, const struct jvm *vm, uint64_t pc)
{
	const struct code_heap *heap = jvm_heap_of(vm, pc);
	uint64_t segment = heap ? (pc - heap->start) >> heap->shift : 0;

	for (unsigned steps = 0, back; heap && steps < SEGMAP_STEPS_MAX; steps++, segment -= back) {
		back = view_byte(v, heap->segmap + segment);
		if (back == UINT8_MAX || back > segment || v->failed)
			return 0;
		if (back)
			continue;

		uint64_t block = heap->start + (segment << heap->shift),
			 blob = block + vm->at[JVM_BLOCK_SIZE];

		return jvm_get(v, vm, JVM_BLOCK_USED, block) &&
			       pc - blob < jvm_get(v, vm, JVM_BLOB_SIZE, blob)
			   ? blob
			   : 0;
	}
	return 0;
}

/* No two compilations have the same id. */
static uint64_t fingerprint_of(struct view *v, const struct jvm *vm, const struct java_site *site)
{
	uint64_t hash = pd_hash(jvm_get(v, vm, JVM_BLOCK_USED, site->blob - vm->at[JVM_BLOCK_SIZE]),
				jvm_get(v, vm, JVM_BLOB_NAME, site->blob));

	hash = pd_hash(hash, jvm_get(v, vm, JVM_BLOB_SIZE, site->blob));
	if (site->kind != SITE_METHOD)
		return hash;
	return pd_hash(pd_hash(hash, jvm_get(v, vm, JVM_NMETHOD_ID, site->blob)),
		       jvm_get(v, vm, JVM_NMETHOD_METHOD, site->blob));
}

void java_site_announce(struct view *v, const struct jvm *vm, const struct java_site *site)
{
	view_announce(v, site->blob - vm->at[JVM_BLOCK_SIZE],
		      vm->at[JVM_BLOCK_SIZE] + vm->at[JVM_NMETHOD_SIZE]);
}

bool java_site_holds(struct view *v, const struct jvm *vm, struct java_site *site)
{
	site->is_stale |= fingerprint_of(v, vm, site) != site->fingerprint;
	return !site->is_stale;
}

static uint64_t code_of(struct view *v, const struct jvm *vm, uint64_t blob)
{
	return jvm_has(vm, JVM_BLOB_CODE) ? jvm_get(v, vm, JVM_BLOB_CODE, blob)
					  : blob + jvm_get(v, vm, JVM_BLOB_CODE_OFFSET, blob);
}

/* Up to JDK 22 it all lies within the blob; in 25, in two allocations of its own. */
static struct nmethod nmethod_at(struct view *v, const struct jvm *vm, uint64_t blob)
{
	bool is_apart = jvm_has(vm, JVM_NMETHOD_IMMUTABLE);
	uint64_t base = is_apart ? jvm_get(v, vm, JVM_NMETHOD_IMMUTABLE, blob) : blob;
	uint64_t pcs = jvm_get(v, vm, JVM_NMETHOD_PCS, blob);
	uint64_t end =
	    jvm_get(v, vm, is_apart ? JVM_NMETHOD_SCOPES_OFFSET : JVM_NMETHOD_DEPENDENCIES, blob);

	return (struct nmethod){
		.method = jvm_get(v, vm, JVM_NMETHOD_METHOD, blob),
		.code = code_of(v, vm, blob),
		.pcs = base + pcs,
		.nr_pcs = end > pcs ? (end - pcs) / MAX(vm->at[JVM_PC_SIZE], 1) : 0,
		.scopes = jvm_has(vm, JVM_NMETHOD_SCOPES)
			      ? jvm_get(v, vm, JVM_NMETHOD_SCOPES, blob)
			      : base + jvm_get(v, vm, JVM_NMETHOD_SCOPES_OFFSET, blob),
		.metadata = is_apart ? jvm_get(v, vm, JVM_BLOB_MUTABLE, blob) +
					   jvm_get(v, vm, JVM_BLOB_RELOCATIONS, blob)
				     : blob + jvm_get(v, vm, JVM_NMETHOD_METADATA, blob),
	};
}

static int64_t pc_offset(struct view *v, const struct jvm *vm, const struct nmethod *m, uint64_t n)
{
	return (int32_t)jvm_get(v, vm, JVM_PC_OFFSET, m->pcs + n * vm->at[JVM_PC_SIZE]);
}

/* The first PcDesc at that offset or after it, or their number. */
static uint64_t find_pc(struct view *v, const struct jvm *vm, const struct nmethod *m,
			int64_t offset)
{
	enum { AT_ONCE = 8 << 10 };
	uint64_t low = 0;

	view_announce(v, m->pcs, (size_t)MIN(m->nr_pcs * vm->at[JVM_PC_SIZE], AT_ONCE));
	for (uint64_t high = m->nr_pcs; low < high;) {
		uint64_t middle = low + (high - low) / 2;

		if (pc_offset(v, vm, m, middle) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * Set c->scopes to those of PcDesc n, the innermost first; or to none.  A scope is three packed
 * numbers: its caller's offset, 1 + its method's place in the metadata, and 1 + its bci.
 */
static void read_scopes(struct code_cache *c, struct view *v, const struct jvm *vm,
			const struct nmethod *m, uint64_t n)
{
	uint64_t offset =
	    n < m->nr_pcs ? jvm_get(v, vm, JVM_PC_SCOPE, m->pcs + n * vm->at[JVM_PC_SIZE]) : 0;

	for (c->scopes.count = 0; offset && c->scopes.count < INLINED_MAX && !v->failed;) {
		uint64_t at = m->scopes + offset;

		offset = java_packed_number(v, vm, &at);

		uint64_t method =
		    view_word(v, m->metadata + 8 * ((uint64_t)java_packed_number(v, vm, &at) - 1));

		*PD_PUSH(c->scopes) =
		    (struct java_scope){ method, (int32_t)(java_packed_number(v, vm, &at) - 1) };
	}
	v->failed |=
	    c->scopes.count && (offset || c->scopes.items[c->scopes.count - 1].method != m->method);
}

/*
 * The VM describes only calls and safepoints.  Code between two of them is charged to the methods
 * that both lie in, so an inlined leaf that has neither is never taken for its neighbour.
 */
static void read_scopes_around(struct code_cache *c, struct view *v, const struct jvm *vm,
			       const struct nmethod *m, uint64_t next)
{
	read_scopes(c, v, vm, m, next - 1);
	c->earlier.count = 0;
	for (size_t n = 0; n < c->scopes.count; n++)
		*PD_PUSH(c->earlier) = c->scopes.items[n];
	read_scopes(c, v, vm, m, next);
	/* Before the first record comes the entry, which lies in any call at the first bytecode. */
	for (size_t n = 0; next == 1 && n < c->scopes.count; n++)
		*PD_PUSH(c->earlier) = (struct java_scope){ c->scopes.items[n].method, 0 };

	size_t shared = 1, count = c->scopes.count, earlier = c->earlier.count;

	while (shared < MIN(count, earlier) &&
	       c->scopes.items[count - shared].bci == c->earlier.items[earlier - shared].bci &&
	       c->scopes.items[count - shared - 1].method ==
		   c->earlier.items[earlier - shared - 1].method)
		shared++;
	if (count) {
		memmove(c->scopes.items, c->scopes.items + count - shared,
			shared * sizeof(*c->scopes.items));
		c->scopes.count = shared;
	} else if (earlier) {
		*PD_PUSH(c->scopes) = c->earlier.items[earlier - 1];
	}
}

static void describe_method(struct code_cache *c, struct view *v, const struct jvm *vm,
			    struct java_site *site, uint64_t pc, bool is_return)
{
	struct nmethod m = nmethod_at(v, vm, site->blob);
	int64_t offset = (int64_t)(pc - m.code);
	uint64_t next = find_pc(v, vm, &m, offset + !is_return);

	site->in_stubs = pc - site->blob >= jvm_get(v, vm, JVM_NMETHOD_STUBS, site->blob);
	site->original_pc = (int32_t)jvm_get(v, vm, JVM_NMETHOD_ORIGINAL_PC, site->blob);
	c->scopes.count = 0;
	if (is_return && next < m.nr_pcs && pc_offset(v, vm, &m, next) == offset)
		read_scopes(c, v, vm, &m, next);
	site->is_call = c->scopes.count;
	if (!site->is_call && !site->in_prologue)
		read_scopes_around(c, v, vm, &m, next);
	if (!c->scopes.count)
		*PD_PUSH(c->scopes) = (struct java_scope){ m.method, -1 };
	java_announce_methods(v, vm, c->scopes.items, c->scopes.count);
	for (size_t n = 0; n < c->scopes.count && !v->failed; n++)
		java_name_scope(v, vm, c->scopes.items[n], 0, &c->texts, &site->frames);
	/* A walk through frozen frames cannot name this one, so for like stacks no walk does. */
	if (site->is_native && !v->failed &&
	    !strcmp((char *)c->texts.name.data, "jdk.internal.vm.Continuation.enterSpecial"))
		named_frames_clear(&site->frames);
}

static void describe(struct code_cache *c, struct view *v, const struct jvm *vm,
		     struct java_site *site, uint64_t pc, bool is_return)
{
	char name[128];
	uint64_t complete = jvm_get(v, vm, JVM_BLOB_FRAME_COMPLETE, site->blob);
	bool is_never_complete = complete >> (vm->width[JVM_BLOB_FRAME_COMPLETE] == 2 ? 15 : 31);

	view_text(v, jvm_get(v, vm, JVM_BLOB_NAME, site->blob), name, sizeof(name));
	site->is_native = !strcmp(name, "native nmethod");
	site->kind = site->is_native || !strcmp(name, "nmethod") ? SITE_METHOD
		     : !strncmp(name, "upcall_stub", 11)	 ? SITE_UPCALL
		     : strstr(name, "ontinuation")		 ? SITE_CONTINUATION
								 : SITE_STUB;
	site->frame_size =
	    8 * (uint64_t)MAX((int32_t)jvm_get(v, vm, JVM_BLOB_FRAME_SIZE, site->blob), 0);
	site->in_prologue = !is_never_complete && pc - code_of(v, vm, site->blob) < complete;
	site->fingerprint = fingerprint_of(v, vm, site);
	if (site->kind == SITE_METHOD)
		describe_method(c, v, vm, site, pc, is_return);
	else
		named_frames_add(&site->frames, (struct pd_function){ JAVA_DSO, name, "", "" }, 0,
				 0);
}

static void site_free(void *site)
{
	if (site)
		named_frames_free(&((struct java_site *)site)->frames);
	free(site);
}

/* A failure to read is an answer here, so it does not fail the view. */
struct java_site *java_site_at(struct code_cache *c, struct view *v, const struct jvm *vm,
			       uint64_t pc, bool is_return)
{
	enum { SITE_OVERHEAD = 512 };
	uint64_t key = pd_hash(pd_hash(vm->serial, pc), is_return);
	struct java_site *site = pd_map_get(&c->sites, key);
	bool had_failed = v->failed;

	if (site && !site->is_stale)
		return site;
	v->failed = false;
	site = pd_alloc(1, sizeof(*site));
	site->blob = blob_at(v, vm, pc);
	if (site->blob)
		describe(c, v, vm, site, pc, is_return);
	if (!site->blob || v->failed) {
		site_free(site);
		site = NULL;
	}
	v->failed = had_failed;
	c->bytes += site ? SITE_OVERHEAD + site->frames.names.size : 0;
	site_free(pd_map_set(&c->sites, key, site));
	return site;
}

void code_cache_trim(struct code_cache *c)
{
	if (c->bytes <= CACHE_BYTES_MAX)
		return;
	pd_map_free(&c->sites, site_free);
	c->bytes = 0;
}

void code_cache_free(struct code_cache *c)
{
	pd_map_free(&c->sites, site_free);
	free(c->scopes.items);
	free(c->earlier.items);
	java_texts_free(&c->texts);
}
