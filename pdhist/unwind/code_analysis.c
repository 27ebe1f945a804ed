#include "pdhist/unwind/code_analysis.h"

#include <stdlib.h>

enum { CACHE_BITS = 12, FUNCTION_MAX = 1 << 20 };

struct location { /* the same in every process; all zero outside of files */
	struct dso *dso;
	uint64_t offset;
};

struct cache_entry {
	struct location callee, caller; /* caller is zero in an entry about a frame */
	bool known;
	struct x86_frame frame;
	enum call_match call;
};

struct function {
	struct location start;
	uint64_t size;	  /* 0 if there is none */
	const char *name; /* may be NULL */
};

static struct location location_of(const struct code_analysis *e, uint64_t address)
{
	const struct map *map = space_find(e->space, address);

	return dso_has_code(map->dso) && map->dso->kind == DSO_FILE
		   ? (struct location){ map->dso, address + map->delta }
		   : (struct location){ 0 };
}

static bool is_same(struct location a, struct location b)
{
	return a.dso == b.dso && a.offset == b.offset;
}

static struct location moved(struct location location, int64_t distance)
{
	return (struct location){ location.dso, location.offset + (uint64_t)distance };
}

static struct cache_entry *cache_entry_of(struct code_analysis *e, struct location callee,
					  struct location caller)
{
	uint64_t hash = (callee.offset + (caller.offset << 24)) * 0x9e3779b97f4a7c15;

	if (!e->cache)
		e->cache = pd_alloc(1 << CACHE_BITS, sizeof(*e->cache));

	struct cache_entry *f = &e->cache[hash >> (64 - CACHE_BITS)];

	if (!is_same(f->callee, callee) || !is_same(f->caller, caller))
		*f = (struct cache_entry){ .callee = callee, .caller = caller };
	return f;
}

static struct function function_at(const struct code_analysis *e, struct location location)
{
	if (!location.dso)
		return (struct function){ 0 };

	struct binary *b = resolver_binary(e->resolver, location.dso);
	uint64_t address = binary_address(b, location.offset);
	struct cfi_extent extent = cfi_find_extent(resolver_eh_frame(b), address);
	const struct symbol *symbol = symtab_find(&b->symtab, address);

	if (!extent.is_function && !symbol)
		return (struct function){ 0 };
	if (!extent.is_function)
		extent = (struct cfi_extent){ symbol->start, symbol->end - 1, true };
	return (struct function){ moved(location, (int64_t)(extent.first - address)),
				  extent.last - extent.first + 1, symbol ? symbol->name : NULL };
}

uint64_t code_function_start(const struct code_analysis *e, uint64_t address)
{
	struct location location = location_of(e, address);
	struct function f = function_at(e, location);

	return f.size ? address - (location.offset - f.start.offset) : 0;
}

static bool holds(const struct function *f, struct location location)
{
	return location.dso == f->start.dso && location.offset - f->start.offset < f->size;
}

/* Lent until the next read; NULL if it is not there. */
static const unsigned char *read_code(struct code_analysis *e, struct location start, uint64_t size)
{
	if (!size || size > FUNCTION_MAX)
		return NULL;
	if (e->code.capacity < size) {
		free(e->code.data);
		e->code = (struct pd_buffer){ pd_alloc(size, 1), 0, size };
	}
	return elf_file_read(&resolver_binary(e->resolver, start.dso)->code, start.offset,
			     e->code.data, size)
		   ? e->code.data
		   : NULL;
}

struct x86_frame code_frame_layout(struct code_analysis *e, uint64_t address)
{
	struct cache_entry *found =
	    cache_entry_of(e, location_of(e, address), (struct location){ 0 });

	if (!found->known) {
		struct function f = function_at(e, found->callee);
		const unsigned char *code = read_code(e, f.start, f.size);

		if (code)
			found->frame = x86_frame_of(code, f.size);
		found->known = true;
	}
	return found->frame;
}

static bool is_stub(const struct function *f)
{
	return f->name && strstr(f->name, "@plt");
}

/* A tail call leaves no frame, and nor does the jump to a function's cold part. */
static enum call_match match_jumps(struct code_analysis *e, const struct function *from,
				   const struct function *callee)
{
	const unsigned char *code = read_code(e, from->start, from->size);
	enum call_match best = code ? CALL_ELSEWHERE : CALL_POSSIBLE;

	for (size_t at = 0; code && at < from->size; at++) {
		int64_t distance = 0;
		enum x86_jump jump = x86_jump_at(code + at, from->size - at, &distance);
		struct location to = moved(from->start, (int64_t)at + distance);

		if (jump == X86_INDIRECT_JUMP)
			best = CALL_POSSIBLE;
		if (jump != X86_DIRECT_JUMP || holds(from, to))
			continue;

		struct function other = function_at(e, to);

		/*
		 * Two bytes can look like a short jump by chance, so such a jump must hit the
		 * function's start.
		 */
		if (is_same(to, callee->start) || (holds(callee, to) && code[at] != 0xeb))
			return CALL_CERTAIN;
		if (is_same(to, other.start) || is_stub(&other))
			best = CALL_POSSIBLE;
	}
	return best;
}

static enum call_match match_call(struct code_analysis *e, struct location returns_to,
				  struct location within)
{
	const unsigned char *bytes = read_code(e, moved(returns_to, -X86_CALL_MAX), X86_CALL_MAX);
	struct x86_call call = bytes ? x86_call_before(bytes) : (struct x86_call){ 0 };
	struct location to = moved(returns_to, call.distance);
	struct function target = call.direct ? function_at(e, to) : (struct function){ 0 };

	if (!target.size)
		return call.direct || call.indirect ? CALL_POSSIBLE : CALL_NONE;

	struct function callee = function_at(e, within);
	size_t length = callee.name ? strlen(callee.name) : 0;

	if (holds(&callee, to))
		return CALL_CERTAIN;
	/* A stub with another name may yet lead here, by an alias or a tail call. */
	if (is_stub(&target))
		return length && strncmp(target.name, callee.name, length) == 0 &&
			       target.name[length] == '@'
			   ? CALL_CERTAIN
			   : CALL_POSSIBLE;
	return match_jumps(e, &target, &callee);
}

enum call_match code_match_call(struct code_analysis *e, uint64_t returns_to, uint64_t callee)
{
	struct location call = location_of(e, returns_to - 1);

	if (!call.dso) /* generated code cannot be read */
		return dso_has_code(space_find(e->space, returns_to - 1)->dso) ? CALL_POSSIBLE
									       : CALL_NONE;

	struct cache_entry *found = cache_entry_of(e, location_of(e, callee), call);

	if (!found->known)
		found->call = match_call(e, moved(call, 1), found->callee);
	found->known = true;
	return found->call;
}

void code_analysis_clear(struct code_analysis *e)
{
	free(e->cache);
	free(e->code.data);
	*e = (struct code_analysis){ 0 };
}
