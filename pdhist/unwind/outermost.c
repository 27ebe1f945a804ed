#include "pdhist/unwind/outermost.h"

enum { ENTRY_MAX = 128 }; /* the bytes of _start, with the dynamic loader's _dl_start_user */

/* The file whose code is at address, or NULL. */
static struct binary *binary_at(const struct code_analysis *e, uint64_t address, uint64_t *within)
{
	const struct map *map = space_find(e->space, address);

	if (!dso_has_code(map->dso) || map->dso->kind != DSO_FILE)
		return NULL;

	struct binary *b = resolver_binary(e->resolver, map->dso);

	*within = binary_address(b, address + map->delta);
	return b;
}

static bool is_entry(const struct code_analysis *e, uint64_t address)
{
	const struct binary *b = binary_at(e, address, &address);
	uint64_t entry = b ? b->code.header.e_entry : 0;

	if (!entry || address - entry >= ENTRY_MAX)
		return false;

	/* Another function may follow it closely, but _dl_start_user is only a label. */
	const struct symbol *symbol = symtab_find(&b->symtab, address);

	return !symbol || symbol->start <= entry || strstr(symbol->name, "_start");
}

static const char *name_at(const struct code_analysis *e, uint64_t address)
{
	const struct binary *b = binary_at(e, address, &address);
	const struct symbol *symbol = b ? symtab_find(&b->symtab, address) : NULL;

	return symbol ? symbol->name : "";
}

bool outermost_by_address(struct code_analysis *e, const struct last_frame *frame)
{
	if (is_entry(e, frame->pc - (frame->callee != 0)))
		return true;
	if (!frame->callee || !space_find(e->space, frame->pc)->dso)
		return false;

	/* The ABIs mark the outermost frame with a null frame pointer.  musl has no tables. */
	return frame->has_null_fp || strcmp(name_at(e, frame->callee), "main") == 0;
}

/*
 * No call returns to a function's start, so such an address was planted, unless it is a signal
 * trampoline.  On i386 the planted address is a label within makecontext().
 */
bool outermost_is_context_entry(const struct code_analysis *e, uint64_t returns_to, bool has_rule)
{
	if (strcmp(name_at(e, returns_to - 1), "makecontext") == 0)
		return true;
	return !has_rule && code_function_start(e, returns_to) == returns_to &&
	       !strstr(name_at(e, returns_to), "__restore");
}

bool outermost_is_exec(const struct code_analysis *e, uint64_t address)
{
	return strstr(name_at(e, address), "execve");
}

/*
 * A pointer to a function's start is no return address.  Any address in a missing file may be one.
 */
static bool is_return_address(struct code_analysis *e, uint64_t word)
{
	uint64_t within;
	const struct binary *b = binary_at(e, word, &within);

	if (!b || !b->code.path)
		return b;

	uint64_t start = code_function_start(e, word);

	return start && start != word && !is_entry(e, word - 1);
}

enum callers outermost_find_callers(struct code_analysis *e, const struct last_frame *frame,
				    struct unwind_state s, uint64_t bytes, bool decodes)
{
	uint64_t address = frame->pc - (frame->callee != 0), word;
	const struct dso *own = space_find(e->space, address)->dso;
	unsigned count = 0;

	for (uint64_t at = 0;
	     at < bytes && (count < 2 || decodes) && unwind_read_word(&s, frame->sp + at, &word);
	     at += s.word_size) {
		if (!word || !is_return_address(e, word))
			continue;
		if (decodes && code_match_call(e, word, address) == CALL_CERTAIN)
			return CALLERS_CERTAIN;
		count += space_find(e->space, word)->dso == own ? 1 : 2;
	}
	return count < 2 ? CALLERS_NONE : CALLERS_SOME;
}
