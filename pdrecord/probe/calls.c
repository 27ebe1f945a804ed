#include "pdrecord/probe/calls.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/call_probe.h"
#include "common/record/timing.h"
#include "pdrecord/elf/debug_info.h"
#include "pdrecord/elf/exits.h"
#include "pdrecord/elf/instructions.h"
#include "pdrecord/probe/registers.h"

enum { FUNCTIONS_MAX = 3000 }; /* with their parts, and those that they jump to */

struct probed_function {
	struct binary *binary;
	uint64_t address;
	struct exits exits;
	uint16_t number; /* in the stream; shared with its parts and its namesakes */
	uint8_t kind;	 /* of its entry, but for PD_PROBE_ENTRY */
	uint64_t whole;	 /* the address of the function that it is a part of, or else its own */
	uint32_t types;
	const struct probed_function *timed; /* itself, or the first timed one that leads here */
};

/* One instruction, with the values of its probe's constant fields. */
struct site {
	struct binary *binary;
	uint64_t address;
	uint8_t kind;
	bool clobbers;
	const struct probed_function *entered, *to; /* each may be NULL */
};

struct plan {
	const struct binaries *binaries;
	struct probed_function functions[FUNCTIONS_MAX];
	size_t count;
	const struct probed_function *at_hand; /* the timed one whose jumps are being followed */
	PD_ARRAY(struct site) sites;
};

/* NULL if there are too many. */
static struct probed_function *function_at(struct plan *p, struct binary *b, uint64_t address)
{
	struct probed_function *f = p->functions;

	while (f < p->functions + p->count && (f->binary != b || f->address != address))
		f++;
	if (f == p->functions + FUNCTIONS_MAX)
		return NULL;
	if (f == p->functions + p->count)
		*f = (struct probed_function){ b,
					       address,
					       exits_find(b, address),
					       (uint16_t)++p->count,
					       .whole = address,
					       .timed = p->at_hand ? p->at_hand : f };
	return f;
}

/* NULL, and *reason says why, if it cannot be probed. */
static struct probed_function *follow_to(struct plan *p, struct binary *b, uint64_t address,
					 const char **reason)
{
	struct probed_function *f = function_at(p, b, address);

	if (f && !f->exits.problem)
		return f;
	*reason = f ? f->exits.problem : "too many functions are probed already";
	return NULL;
}

static void renumber(struct plan *p, uint16_t old, uint16_t new)
{
	for (size_t n = 0; n < p->count; n++)
		if (p->functions[n].number == old)
			p->functions[n].number = new;
}

/* Several libraries may have it, as they do malloc, and only the loader knows which is meant. */
static struct probed_function *follow_import(struct plan *p, const struct binary *from,
					     const char *name, const char **reason)
{
	struct matches all = lookup_import(p->binaries, from, name);
	struct probed_function *first = NULL;

	if (!all.count)
		*reason = "its library is not known";
	for (const struct match *m = all.items; m && m < all.items + all.count; m++) {
		struct probed_function *f = NULL;

		if (m->function->is_indirect)
			*reason = "that is an indirect function, whose code is chosen as it runs";
		else
			f = follow_to(p, m->binary, m->function->address, reason);
		first = first ? first : f;
		if (f)
			renumber(p, f->number, first->number);
	}
	free(all.items);
	return first;
}

static struct probed_function *follow(struct plan *p, struct binary *from, const struct exit *jump,
				      const char **reason)
{
	if (jump->import)
		return follow_import(p, from, jump->import, reason);
	if (jump->to)
		return follow_to(p, from, jump->to, reason);
	*reason = "it goes through a pointer";
	return NULL;
}

/* The site of one of f's instructions, with those bits added to its kind. */
static struct site *add_site(struct plan *p, const struct probed_function *f, uint64_t address,
			     unsigned kind)
{
	size_t n = 0;

	while (n < p->sites.count &&
	       (p->sites.items[n].address != address || p->sites.items[n].binary != f->binary))
		n++;
	if (n == p->sites.count)
		*PD_PUSH(p->sites) =
		    (struct site){ f->binary, address, .clobbers = f->exits.clobbers };
	p->sites.items[n].kind |= (uint8_t)kind;
	return &p->sites.items[n];
}

static char *name_at(const struct binary *b, uint64_t address)
{
	const struct function *f = binary_function_at(b, address);

	return f ? function_name(f) : pd_format("the code at %#" PRIx64, address);
}

static void warn_of_jump(const struct probed_function *f, const struct exit *jump,
			 const char *reason)
{
	char *timed = name_at(f->timed->binary, f->timed->address);
	char *from = name_at(f->binary, f->address);
	char *to = jump->import ? pd_strdup(jump->import)
		   : jump->to	? name_at(f->binary, jump->to)
				: pd_strdup("another function");

	pd_warn(
	    "if a call of %s ends in the jump from %s to %s, it is counted but has no duration: %s",
	    timed, from, to, reason);
	free(timed);
	free(from);
	free(to);
}

static void add_sites(struct plan *p, const struct probed_function *f)
{
	bool has_warned = false;

	p->at_hand = f->timed;
	add_site(p, f, f->exits.entry, PD_PROBE_ENTRY | f->kind)->entered = f;
	for (size_t n = 0; n < f->exits.all.count; n++) {
		const struct exit *exit = &f->exits.all.items[n];
		unsigned kind = (exit->is_jump ? PD_PROBE_JUMP : PD_PROBE_RETURN) |
				(exit->is_shared ? 0 : f->kind & PD_PROBE_TIMED);
		const char *reason = NULL;

		if (exit->next)
			add_site(p, f, exit->next, PD_PROBE_NOT_TAKEN);
		add_site(p, f, exit->address, kind)->to =
		    exit->is_jump ? follow(p, f->binary, exit, &reason) : NULL;
		if (reason && !has_warned)
			warn_of_jump(f, exit, reason);
		has_warned |= reason != NULL;
	}
}

static const char *problem_of(const struct probed_function *f)
{
	if (!f)
		return "too many functions are probed already";
	return f->exits.problem || f->exits.all.count
		   ? f->exits.problem
		   : "it never returns; -e uprobe: counts its calls";
}

/* The compiler may inline a function's first test, so that callers go straight to the rest. */
static void add_parts(struct plan *p, const struct match *m, const struct probed_function *whole)
{
	struct matches parts = lookup_parts(m);

	for (size_t n = 0; n < parts.count; n++) {
		const struct function *symbol = parts.items[n].function;
		struct probed_function *part = function_at(p, m->binary, symbol->address);

		if (!part || part->exits.problem) {
			pd_warn("calls that go straight to %s are left out: %s", symbol->name,
				problem_of(part));
		} else if (!part->kind) {
			part->kind = PD_PROBE_TIMED | PD_PROBE_PART;
			part->number = whole->number;
			part->whole = whole->address;
		}
	}
	free(parts.items);
}

static bool add_timed(struct plan *p, const struct match *m)
{
	char *name = function_name(m->function);

	registers_check(m->binary);
	if (m->binary->is_go)
		pd_fail("cannot time %s: Go moves its stacks, so an exit cannot be paired with its "
			"entry; -e uprobe: counts the calls",
			name);

	struct probed_function *f = function_at(p, m->binary, m->function->address);
	const char *problem = problem_of(f);

	if (problem && !m->by_glob)
		pd_fail("cannot time %s: %s", name, problem);
	if (problem) {
		pd_warn("%s is left out: %s", name, problem);
	} else {
		pd_note("probing %s in %s", m->function->name, m->binary->path);
		f->kind |= PD_PROBE_TIMED;
		f->types = debug_info_types(m->binary, m->function);
		add_parts(p, m, f);
	}
	free(name);
	return !problem;
}

static bool is_timed_entry(const struct site *site)
{
	return site->entered && site->entered->kind & PD_PROBE_TIMED;
}

/* Each instruction has one probe, since the kernel runs those of one address in no fixed order. */
static void register_site(struct registry *registry, const struct site *site, bool as_entry)
{
	const struct probed_function *f = site->entered;
	struct pd_buffer fields = { 0 };

	if (as_entry)
		registers_put_arguments(&fields, site->binary, 0);
	else
		registers_put_result(&fields, site->binary);
	registers_put_frame(&fields, site->binary);
	registers_put_saved(&fields, site->binary, site->clobbers);
	if (as_entry) {
		registers_put_constant(&fields, "start", (int64_t)(f->whole - site->address),
				       "s32");
		registers_put_constant(&fields, "types", f->types, "x32");
	}
	registers_put_constant(&fields, "function", f ? f->number : 0, "u16");
	registers_put_constant(&fields, "to", site->to ? site->to->number : 0, "u16");
	registers_put_constant(&fields, "kind", site->kind, "x8");
	pd_put_zeros(&fields, 1);
	registry_add(registry, as_entry ? CALLS_EVENT : CALLS_EVENT PD_RETURN_SUFFIX,
		     &(struct probe){ site->binary, site->address, .fields = (char *)fields.data });
	free(fields.data);
}

void calls_probe(struct registry *registry, const struct binaries *binaries,
		 const struct matches *timed)
{
	struct plan *p = pd_alloc(1, sizeof(*p));
	bool has_any = false, has_exits = false;

	if (instructions_lack)
		pd_fail("--calls cannot find the exits of functions: %s", instructions_lack);
	p->binaries = binaries;
	for (size_t n = 0; n < timed->count; n++)
		has_any |= add_timed(p, &timed->items[n]);
	if (!has_any)
		pd_fail("--calls: none of those functions can be timed");
	for (size_t n = 0, asked = p->count; n < p->count; n++) /* which grows */
		if (n < asked ? p->functions[n].kind : !p->functions[n].exits.problem)
			add_sites(p, &p->functions[n]);
	for (size_t n = 0; n < p->sites.count; n++) {
		register_site(registry, &p->sites.items[n], is_timed_entry(&p->sites.items[n]));
		has_exits |= !is_timed_entry(&p->sites.items[n]);
	}
	if (!has_exits) /* each function is one instruction, but an event needs a probe */
		register_site(
		    registry,
		    &(struct site){ p->sites.items->binary, .address = p->sites.items->address },
		    false);
	pd_note("%zu probes in %zu functions", p->sites.count, p->count);
	for (size_t n = 0; n < p->count; n++)
		exits_free(&p->functions[n].exits);
	free(p->sites.items);
	free(p);
}
