/*
 * Each range of the function is decoded from end to end, and then its jumps are followed from the
 * entry.  The two must agree on where instructions begin.
 */
#include "pdrecord/elf/exits.h"

#include <inttypes.h>
#include <stdlib.h>

#include "pdrecord/elf/code_ranges.h"
#include "pdrecord/elf/instructions.h"

enum { ENTRY_BYTES = 128, STUB_BYTES = 32, RANGES_MAX = 64, RANGE_BYTES_MAX = 4 << 20 };
enum { LOOK_BACK = 12 }; /* the instructions before a jump in which its table is sought */

/* What is known of an instruction. */
enum { REACHED_WITH_FRAME = 1, REACHED_WITHOUT = 2, IS_TARGET = 4, IS_EXIT = 8 };
enum { REACHED = REACHED_WITH_FRAME | REACHED_WITHOUT };

struct decoded_range {
	struct code_range code;
	struct instructions all;
	uint8_t *marks; /* one for each */
};

struct path {
	struct decoded_range *range;
	size_t at;
	bool has_frame; /* the stack pointer is below where it was at the entry */
};

struct walk {
	struct binary *binary;
	uint64_t function;
	struct decoded_range ranges[RANGES_MAX];
	size_t count;
	PD_ARRAY(struct path) paths; /* that are yet to be followed */
	bool has_switch, has_frameless_switch;
	struct exits exits;
};

static void note_problem(struct walk *w, const char *what, uint64_t address)
{
	if (!w->exits.problem)
		w->exits.problem = pd_format("%s at %#" PRIx64, what, address);
}

static struct decoded_range *range_of(struct walk *w, uint64_t address)
{
	for (size_t n = 0; n < w->count; n++)
		if (address - w->ranges[n].code.start < w->ranges[n].code.size)
			return &w->ranges[n];
	return NULL;
}

static void add_range(struct walk *w, struct code_range code)
{
	if (w->count == RANGES_MAX || code.size > RANGE_BYTES_MAX) {
		note_problem(w, "it has too much code to check", code.start);
		return;
	}

	struct decoded_range *r = &w->ranges[w->count++];
	uint64_t end = instructions_decode(w->binary, code.start, code.size, &r->all);

	r->code = code;
	r->marks = pd_alloc(r->all.count + 1, 1);
	if (end != code.start + code.size)
		note_problem(w, "it has data, or an instruction that Capstone does not know,", end);
}

static int compare_address(const void *wanted, const void *instruction)
{
	const struct instruction *i = instruction;
	uint64_t address = *(const uint64_t *)wanted;

	return i->is_locked && address == i->address + 1 ? 0 : PD_COMPARE(address, i->address);
}

/* The place of the instruction that begins at that address, or else their count. */
static size_t place_of(const struct decoded_range *r, uint64_t address)
{
	const struct instruction *i = r->all.count ? bsearch(&address, r->all.items, r->all.count,
							     sizeof(*i), compare_address)
						   : NULL;

	return i ? (size_t)(i - r->all.items) : r->all.count;
}

static void go_to(struct walk *w, uint64_t address, bool has_frame)
{
	struct decoded_range *r = range_of(w, address);
	size_t at = r ? place_of(r, address) : 0;

	if (!r || at == r->all.count) {
		note_problem(w, "it jumps into the middle of an instruction", address);
		return;
	}
	r->marks[at] |= IS_TARGET;
	*PD_PUSH(w->paths) = (struct path){ r, at, has_frame };
}

static void add_exit(struct walk *w, struct path p, struct exit exit)
{
	const struct instruction *i = &p.range->all.items[p.at];
	const struct function *symbol = p.range->code.symbol;

	if (!i->can_be_probed)
		note_problem(w, "the kernel cannot probe its exit", i->address);
	exit.address = i->address;
	if (i->flow == FLOW_BRANCH && p.at + 1 < p.range->all.count && i[1].can_be_probed)
		exit.next = i[1].address;
	exit.is_shared = p.range != w->ranges && symbol && !function_is_cold(symbol);
	if (!(p.range->marks[p.at] & IS_EXIT))
		*PD_PUSH(w->exits.all) = exit;
	p.range->marks[p.at] |= IS_EXIT;
}

/* A stub in the PLT jumps to the address in a slot, whose relocation names the function. */
static const char *import_of_stub(const struct binary *b, uint64_t stub)
{
	struct instructions all = { 0 };
	uint64_t slot = 0;

	instructions_decode(b, stub, STUB_BYTES, &all);
	for (size_t n = 0; n < all.count && !slot; n++)
		slot = all.items[n].data;
	free(all.items);
	return binary_import(b, slot);
}

/* A stripped binary's cold parts are told from its functions by the frame that is kept for them. */
static void take_direct_jump(struct walk *w, struct path p, uint64_t to)
{
	struct exit exit = { .is_jump = true };

	if (to >= w->function && to <= w->exits.entry) { /* a loop passes the entry's probe again */
		exit.to = w->function;
	} else if (binary_is_plt(w->binary, to)) {
		exit.import = import_of_stub(w->binary, to);
	} else {
		struct code_range code = code_range_at(w->binary, to);
		bool is_function = to == code.start &&
				   (code.symbol ? !function_is_cold(code.symbol) : !p.has_frame);

		if (!range_of(w, to) && code.size && !is_function)
			add_range(w, code);
		if (range_of(w, to)) {
			go_to(w, to, p.has_frame);
			return;
		}
		exit.to = to;
	}
	add_exit(w, p, exit);
}

enum jump_kind { THROUGH_POINTER, THROUGH_TABLE, SWITCH };

/* A switch adds an offset from its table, or has a table of addresses within the function. */
static enum jump_kind kind_of_jump(struct walk *w, struct path p)
{
	const struct instruction *jump = &p.range->all.items[p.at];
	bool adds = false;

	for (size_t back = 0; back <= p.at && back <= LOOK_BACK; back++) {
		const struct instruction *i = jump - back;
		struct pd_cursor table = binary_bytes(w->binary, i->data, PF_R);

		if (back && i->flow != FLOW_NEXT)
			break;
		if (i->reads_table)
			return adds || range_of(w, pd_u64(&table)) ? SWITCH : THROUGH_TABLE;
		adds |= i->adds_registers && i->reg == jump->reg;
	}
	return THROUGH_POINTER;
}

/* A jump that may or may not be a switch is taken for both.  The stack pointer decides. */
static void take_indirect_jump(struct walk *w, struct path p)
{
	const struct instruction *i = &p.range->all.items[p.at];
	const char *import = binary_import(w->binary, i->data);
	enum jump_kind kind = import ? THROUGH_POINTER : p.has_frame ? SWITCH : kind_of_jump(w, p);

	w->has_switch |= kind != THROUGH_POINTER;
	w->has_frameless_switch |= kind != THROUGH_POINTER && !p.has_frame;
	if (kind != SWITCH && i->can_be_probed)
		add_exit(w, p, (struct exit){ .is_jump = true, .import = import });
}

/* Assembly may run on into the next function. */
static void take_end(struct walk *w, struct path p)
{
	const struct instruction *last = &p.range->all.items[p.at - 1];
	uint64_t next = last->address + last->size;
	struct code_range code = code_range_at(w->binary, next);

	if (last->flow == FLOW_CALL || last->is_padding || !code.size)
		return;
	if (!range_of(w, next))
		add_range(w, code);
	go_to(w, next, p.has_frame);
}

static void follow(struct walk *w, struct path p)
{
	for (; p.at < p.range->all.count; p.at++) {
		const struct instruction *i = &p.range->all.items[p.at];
		uint8_t mark = p.has_frame ? REACHED_WITH_FRAME : REACHED_WITHOUT;

		if (p.range->marks[p.at] & mark)
			return;
		p.range->marks[p.at] |= mark;
		p.has_frame = i->lowers_sp || (p.has_frame && !i->raises_sp);
		if (i->flow == FLOW_RETURN)
			add_exit(w, p, (struct exit){ 0 });
		else if (i->flow == FLOW_JUMP && !i->target)
			take_indirect_jump(w, p);
		else if (i->flow == FLOW_JUMP || i->flow == FLOW_BRANCH)
			take_direct_jump(w, p, i->target);
		else if (i->flow == FLOW_CALL && i->target != w->function && range_of(w, i->target))
			note_problem(w, "it calls into its own code", i->address);
		if (i->flow == FLOW_RETURN || i->flow == FLOW_JUMP || i->flow == FLOW_TRAP)
			return;
	}
	take_end(w, p);
}

static void follow_all(struct walk *w)
{
	while (w->paths.count && !w->exits.problem)
		follow(w, w->paths.items[--w->paths.count]);
}

/* What no jump reaches is code only if a switch or an exception may lead there. */
static void follow_hidden_entries(struct walk *w)
{
	const struct function *own = w->ranges->code.symbol;

	for (size_t n = 0; own && w->has_switch && n < w->binary->functions.count; n++) {
		const struct function *f = &w->binary->functions.items[n];

		if (function_is_cold(f) && function_comes_from(f, own, ".cold") && f->size &&
		    !range_of(w, f->address))
			add_range(w, code_range_at(w->binary, f->address));
	}
	for (struct decoded_range *r = w->ranges; r < w->ranges + w->count; r++) {
		for (size_t at = 0; at < r->all.count; at++) {
			if (r->marks[at] & REACHED || r->all.items[at].is_padding ||
			    !(w->has_switch || r->code.has_landing_pads))
				continue;
			if (!r->code.has_unwind_entry)
				note_problem(
				    w, "it has no unwind table to tell a switch's cases from data",
				    r->all.items[at].address);
			*PD_PUSH(w->paths) = (struct path){ r, at, !w->has_frameless_switch };
			follow_all(w);
		}
	}
}

/* An address that the code takes is a label, not data, if a jump or the code before leads to it. */
static bool is_plainly_code(const struct decoded_range *r, uint64_t address)
{
	size_t at = place_of(r, address);

	if (at == r->all.count || r->marks[at] & IS_TARGET)
		return at < r->all.count;
	while (at && r->all.items[at - 1].is_padding)
		at--;
	return at && r->marks[at - 1] & REACHED &&
	       (r->all.items[at - 1].flow == FLOW_NEXT || r->all.items[at - 1].flow == FLOW_BRANCH);
}

/* What looks like a return while the frame is still there follows a call that never returns. */
static void check_instructions(struct walk *w)
{
	unsigned written = 0, stored = 0;

	for (const struct decoded_range *r = w->ranges; r < w->ranges + w->count; r++) {
		for (size_t at = 0; at < r->all.count; at++) {
			const struct instruction *i = &r->all.items[at];
			const struct decoded_range *holder = i->data ? range_of(w, i->data) : NULL;

			if (holder && !is_plainly_code(holder, i->data))
				note_problem(w, "it may have data within its code", i->data);
			if (i->flow == FLOW_RETURN &&
			    (r->marks[at] & REACHED) == REACHED_WITH_FRAME)
				note_problem(w, "it may have data within its code", i->address);
			written |= i->writes_saved;
			stored |= i->stores_saved;
		}
	}
	w->exits.clobbers = written & ~stored;
}

uint64_t entry_find(const struct binary *b, uint64_t function)
{
	struct instructions all = { 0 };
	size_t at = 0;

	instructions_decode(b, function, ENTRY_BYTES, &all);
	while (at < all.count && !all.items[at].can_be_probed && !all.items[at].changes_inputs &&
	       all.items[at].flow == FLOW_NEXT)
		at++;

	uint64_t entry = at < all.count && all.items[at].can_be_probed ? all.items[at].address : 0;

	free(all.items);
	return entry;
}

struct exits exits_find(struct binary *b, uint64_t function)
{
	struct walk w = { b, function, .exits.entry = entry_find(b, function) };
	struct code_range code = code_range_at(b, function);

	if (!code.size)
		note_problem(&w, "neither a symbol nor an unwind table gives the size of the code",
			     function);
	else
		add_range(&w, code);
	if (w.exits.entry - code.start >= code.size)
		note_problem(&w, "the kernel cannot probe its first instruction", function);
	go_to(&w, function, false);
	follow_all(&w);
	follow_hidden_entries(&w);
	check_instructions(&w);
	for (size_t n = 0; n < w.count; n++) {
		free(w.ranges[n].all.items);
		free(w.ranges[n].marks);
	}
	free(w.paths.items);
	return w.exits;
}

void exits_free(struct exits *exits)
{
	free(exits->all.items);
	free(exits->problem);
}
