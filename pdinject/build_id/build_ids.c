/*
 * The invariant: every binary that is mapped over a page in `sampled` is settled.  So a sample on
 * such a page, which is nearly every sample, needs nothing more.
 */
#include "pdinject/build_id/build_ids.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "common/binary/elf_id.h"
#include "common/stream/order.h"
#include "pdinject/build_id/backlog.h"
#include "pdinject/build_id/finder.h"
#include "pdinject/build_id/pages.h"
#include "pdinject/build_id/ranges.h"

enum {
	/* Past these, it is cheaper to give ids that may not be needed than to keep track. */
	RANGES_MAX = 1 << 16,
	MAPPINGS_MAX = 1 << 10,

	WARNINGS_MAX = 5,
};

struct build_ids {
	struct pd_reader *in;
	const struct pd_meta *meta;
	struct pd_writer *out;
	const struct cache *cache;
	const struct pd_chunk *chunk; /* of the record at hand */
	struct pages sampled;
	struct backlog backlog;
	struct ranges ranges;
	struct binaries binaries;
	struct finder finder;
	struct pd_buffer scratch, mapping;
	bool hits_hidden; /* in stack dumps or an AUX trace, so that any binary may be needed */
	bool foreign;
	size_t problems;
};

struct build_ids *build_ids_new(struct pd_reader *in, const struct pd_meta *meta,
				struct pd_writer *out, bool all, const struct cache *cache)
{
	struct build_ids *b = pd_alloc(1, sizeof(*b));

	b->in = in;
	b->meta = meta;
	b->out = out;
	b->cache = cache;
	b->hits_hidden = all;
	pages_init(&b->sampled);
	backlog_init(&b->backlog, in, out);
	finder_init(&b->finder);
	return b;
}

void build_ids_finish(struct build_ids *b)
{
	backlog_finish(&b->backlog);
	if (b->problems > WARNINGS_MAX && pd_verbosity(0) <= 0)
		pd_warn("no build-id for %zu more binaries; -v names them",
			b->problems - WARNINGS_MAX);
	pages_free(&b->sampled);
	ranges_free(&b->ranges);
	binaries_free(&b->binaries);
	free(b->scratch.data);
	free(b->mapping.data);
	free(b);
}

static bool is_foreign(struct build_ids *b)
{
	const char *difference = b->foreign ? NULL : finder_difference(&b->finder, b->meta);

	if (difference) {
		pd_warn("%s: adding no build-ids, as its %s is not this machine's; "
			"run pdinject -b where it was recorded",
			b->in->name, difference);
		b->foreign = true;
	}
	return b->foreign;
}

static void report_missing(struct build_ids *b, const char *path, const char *problem)
{
	if (problem && ++b->problems <= WARNINGS_MAX)
		pd_warn("%s: no build-id added: %s", path, problem);
	else
		pd_note("%s: no build-id added: %s", path, problem ? problem : "it has none");
}

/* Write a binary's id, ahead of the backlog, if there is one to give. */
static void settle(struct build_ids *b, struct binary *binary)
{
	if (!binary || binary->settled)
		return;
	binary->settled = true;
	if (binary->stated.size)
		cache_add(b->cache, binary, &binary->stated);
	if (binary->stated.size || is_foreign(b))
		return;

	struct found_id found = finder_find(b->meta, binary);
	if (found.id.size) {
		bool in_kernel = binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE;
		uint16_t mode = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
		char text[PD_BUILD_ID_TEXT];

		b->scratch.size = 0;

		struct pd_record rec =
		    pd_put_build_id_record(&b->scratch, mode, binary->path, &found.id);
		pd_write(b->out, &rec);
		binary->added = true;
		binary->written = binary_write_time(binary);
		if (b->cache)
			cache_add(b->cache, binary, &found.id);
		pd_note("%s %s", pd_build_id_text(&found.id, text), binary->path);
	} else {
		report_missing(b, binary->path, found.problem);
	}
}

static void settle_range(void *b, const struct range *range)
{
	settle(b, range->binary);
}

static void settle_all_ranges(struct build_ids *b)
{
	for (size_t i = 0; i < b->ranges.all.count; i++)
		settle(b, b->ranges.all.items[i].binary);
}

static void hide_hits(struct build_ids *b)
{
	if (!b->hits_hidden)
		settle_all_ranges(b);
	b->hits_hidden = true;
}

/* True if the address is new, and no mapping explains it yet. */
static inline bool hit(struct build_ids *b, uint64_t address)
{
	uint64_t page = address >> PAGE_BITS;

	return pages_add(&b->sampled, page) && page &&
	       !ranges_visit(&b->ranges, page, settle_range, b);
}

static bool hit_chain(struct build_ids *b, const struct pd_items *chain)
{
	bool unexplained = false;

	for (uint64_t n = 0; n < chain->count; n++)
		if (pd_word(chain, n) < (uint64_t)PERF_CONTEXT_MAX)
			unexplained |= hit(b, pd_word(chain, n));
	return unexplained;
}

static bool malformed(struct build_ids *b, const struct pd_record *rec)
{
	pd_reader_malformed(b->in, pd_chunk_offset(b->chunk, rec->data), rec);
	return false;
}

static bool see_stacks(struct build_ids *b, const struct pd_event *event,
		       const struct pd_record *rec)
{
	struct pd_sample sample;

	if (!pd_parse_sample(event, rec, &sample))
		return malformed(b, rec);

	bool unexplained = hit(b, sample.ip);
	unexplained |= hit_chain(b, &sample.callchain);
	for (uint64_t n = 0; n < sample.branches.count; n++) {
		unexplained |= hit(b, pd_word(&sample.branches, 3 * n));
		unexplained |= hit(b, pd_word(&sample.branches, 3 * n + 1));
	}
	if (sample.stack.count || sample.aux.count)
		hide_hits(b);
	return unexplained;
}

static bool see_sample(struct build_ids *b, const struct pd_record *rec)
{
	const uint64_t stacks = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK |
				PERF_SAMPLE_STACK_USER | PERF_SAMPLE_AUX;
	const struct pd_event *event = pd_event_of(b->meta, rec);

	if (!event)
		return false;
	if (event->attr.sample_type & stacks)
		return see_stacks(b, event, rec);
	if (rec->size < event->layout.fixed)
		return malformed(b, rec);
	return event->layout.ip && hit(b, pd_load64(rec->data + event->layout.ip));
}

static bool see_deferred_chain(struct build_ids *b, const struct pd_record *rec)
{
	struct pd_cursor c = pd_body(rec);
	struct pd_items chain;

	pd_u64(&c); /* the cookie */
	chain.count = pd_u64(&c);
	chain.data = pd_take(&c, chain.count, sizeof(uint64_t));
	return c.overrun ? malformed(b, rec) : hit_chain(b, &chain);
}

static bool is_overwritten(const struct binary *binary)
{
	uint64_t written = binary->written ? binary_write_time(binary) : 0;

	return written && written != binary->written;
}

/*
 * A path can be listed with only one id, that of `first`.  So a mapping of another file under that
 * path is given its own.  If that file is gone too, the id is zeros, which no file has.
 */
static void give_own_id(struct build_ids *b, struct binary *first, struct pd_mmap *mmap,
			uint64_t time)
{
	struct binary own = { .path = first->path, .kind = first->kind, .time = UINT64_MAX };

	if (first->stated.size || (!binary_is_other_file(first, mmap) && !is_overwritten(first)) ||
	    is_foreign(b))
		return;
	binary_mapped(&own, mmap, time);

	struct found_id found = finder_find(b->meta, &own);

	if (found.id.size) {
		mmap->build_id = found.id;
	} else if (first->added) {
		if (!first->has_warned)
			report_missing(b, own.path, found.problem);
		first->has_warned = true;
		mmap->build_id = (struct pd_build_id){ .size = PD_BUILD_ID_MAX };
	}
}

/* The binary behind a mapping, if it still needs an id.  The mapping may gain one of its own. */
static struct binary *binary_of(struct build_ids *b, const struct pd_record *rec,
				struct pd_mmap *mmap, bool in_kernel)
{
	bool is_vdso = strcmp(mmap->filename, VDSO_NAME) == 0;

	if (!in_kernel && pd_mmap_is_anonymous(mmap) && !is_vdso)
		return NULL;

	const char *path = is_vdso && mmap->start <= UINT32_MAX && sizeof(void *) == 8
			       ? PD_VDSO32_NAME
			       : mmap->filename;
	struct binary *binary = binaries_get(&b->binaries, path, in_kernel, NULL);
	uint64_t time = pd_record_time(b->meta, rec);

	if (rec->type == PERF_RECORD_MMAP2 && !in_kernel && !mmap->build_id.size)
		give_own_id(b, binary, mmap, time);
	binary_mapped(binary, mmap, time);
	if (binary->kind == BINARY_KERNEL && mmap->build_id.size)
		finder_compare_kernel(&b->finder, b->meta, &mmap->build_id);
	if (mmap->build_id.size && !b->cache)
		return NULL;
	if (mmap->build_id.size) {
		binary = binaries_get(&b->binaries, path, in_kernel, &mmap->build_id);
		binary->pid = mmap->pid;
	}
	return binary->settled ? NULL : binary;
}

static void see_mmap(struct build_ids *b, const struct pd_record *rec, struct pd_mmap *mmap)
{
	unsigned mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER ||
	    (!in_kernel && (!(mmap->prot & PROT_EXEC) || !mmap->len)))
		return;

	uint64_t last = mmap->start + mmap->len - 1;
	struct range range = { .first = mmap->start >> PAGE_BITS,
			       .last = (last < mmap->start ? UINT64_MAX : last) >> PAGE_BITS,
			       .binary = binary_of(b, rec, mmap, in_kernel) };

	/* A kernel whose addresses were hidden starts at 0, but explains no user's samples. */
	if (in_kernel && !mmap->start) {
		range.first = UINT64_C(1) << (63 - PAGE_BITS);
		range.last = UINT64_MAX >> PAGE_BITS;
		if (range.binary && range.binary->kind != BINARY_KERNEL)
			return;
	}
	if (range.binary && (b->hits_hidden || ++range.binary->mappings > MAPPINGS_MAX ||
			     pages_any(&b->sampled, range.first, range.last))) {
		settle(b, range.binary);
		range.binary = NULL;
	}
	if (b->ranges.all.count == RANGES_MAX) {
		settle_all_ranges(b);
		ranges_free(&b->ranges);
	}
	ranges_add(&b->ranges, &range);
}

/* The record again, with the id that the mapping has gained. */
static struct pd_record with_id(struct build_ids *b, const struct pd_record *rec,
				const struct pd_mmap *mmap)
{
	b->mapping.size = 0;
	pd_mmap2_begin(&b->mapping, rec->misc, mmap);
	b->mapping.size = MIN(b->mapping.size, rec->size); /* its name may lack padding */
	pd_put(&b->mapping, rec->data + b->mapping.size, rec->size - b->mapping.size);
	return pd_record_end(&b->mapping, 0);
}

static void pass_mmap(struct build_ids *b, const struct pd_record *rec)
{
	struct pd_mmap mmap;
	bool is_whole = pd_parse_mmap(rec, &mmap), had_id = mmap.build_id.size;

	if (is_whole)
		see_mmap(b, rec, &mmap);
	else
		malformed(b, rec);
	if (mmap.build_id.size && !had_id) {
		struct pd_record changed = with_id(b, rec, &mmap);

		backlog_add(&b->backlog, &changed, false);
	} else {
		backlog_pass(&b->backlog, rec, false);
	}
}

static void see_listed_id(struct build_ids *b, const struct pd_record *rec)
{
	unsigned mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const struct pd_build_id none = { 0 };
	struct pd_build_id_record listed;

	if (!pd_parse_build_id_record(rec, &listed)) {
		malformed(b, rec);
		return;
	}
	if ((mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER) ||
	    pd_build_id_equal(&listed.build_id, &none))
		return;

	struct binary *binary =
	    binaries_get(&b->binaries, listed.path, mode == PERF_RECORD_MISC_KERNEL, NULL);
	binary->stated = listed.build_id;
	binary->settled |= !b->cache;
	if (binary->kind == BINARY_KERNEL)
		finder_compare_kernel(&b->finder, b->meta, &listed.build_id);
}

void build_ids_pass(struct build_ids *b, const struct pd_record *rec, const struct pd_chunk *chunk)
{
	bool unexplained = false;

	b->chunk = chunk;
	if (rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) {
		pass_mmap(b, rec);
		return;
	}
	if (rec->type == PERF_RECORD_SAMPLE)
		unexplained = see_sample(b, rec);
	else if (rec->type == PD_RECORD_CALLCHAIN_DEFERRED)
		unexplained = see_deferred_chain(b, rec);
	else if (rec->type == PD_RECORD_BUILD_ID)
		see_listed_id(b, rec);
	else if (rec->type == PD_RECORD_AUXTRACE)
		hide_hits(b);
	backlog_pass(&b->backlog, rec, unexplained && !b->foreign);
}

/* Of the only event, with nothing but fixed fields, and on a page that has been seen. */
static inline bool is_known_sample(const void *context, const struct pd_record *rec)
{
	const struct build_ids *b = context;
	const struct pd_layout *layout = &b->meta->events.items[0]->layout;
	const uint64_t *seen = b->sampled.young;

	return rec->type == PERF_RECORD_SAMPLE && rec->size == layout->fixed &&
	       seen[pages_slot(seen, pd_load64(rec->data + layout->ip) >> PAGE_BITS)];
}

void build_ids_copy(struct build_ids *b)
{
	const struct pd_meta *meta = b->meta;

	for (struct pd_record rec; pd_read(b->in, &rec);) {
		build_ids_pass(b, &rec, b->in->chunk);
		if (meta->events.count == 1 && meta->events.items[0]->layout.ip)
			pd_pass_while(b->out, b->in, is_known_sample, b);
	}
}
