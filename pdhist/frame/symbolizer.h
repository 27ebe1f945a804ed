/*
 * The symbolizer turns a location (an offset in a dso) into frames of the histogram, and caches the
 * result.
 */
#pragma once

#include "pdhist/frame/pinned.h"
#include "pdhist/query/keys.h"
#include "pdhist/symbol/resolver.h"

struct location {
	struct dso *dso;
	uint64_t offset;
};

enum { LOCATION_PROBES = 8 }; /* how many slots a lookup tries */

/*
 * A cache entry: a range of up to 512 bytes that has one name.  At its largest size the cache
 * evicts entries, which only costs a second lookup.
 */
struct location_slot {
	uint64_t offset;
	uint32_t tag : 22;  /* from location_tag() */
	uint32_t size : 10; /* 0 in an empty slot */
	uint32_t name;	    /* a frame; with `inlines`, an index in `inline_chains` */
};

/* A frame that has only an address, until symbolizer_finish() gives it a name. */
struct placeholder {
	struct dso *dso;
	uint32_t frame;
};

/* A placeholder for `named`, whose line and inlined frames are yet to be looked up. */
struct source_placeholder {
	struct placeholder placeholder;
	uint64_t address;
	struct pd_frame named;
	size_t strings; /* how many the histogram had at that time */
};

/* What the histogram has of a dso. */
struct named_dso {
	uint32_t object;
	uint32_t *frames; /* one for each symbol, and a last for code with none; or NULL */
};

struct symbolizer {
	struct pd_hist *hist;
	struct machine *machine;
	struct resolver resolver;
	unsigned details;
	bool inlines;
	uint64_t offset_mask; /* 0 if the dso alone decides the frame */

	struct location_slot *slots;
	unsigned granule; /* the low bits of an offset that do not choose a slot */
	unsigned shift;	  /* hash >> shift is a slot's number */
	size_t used, evictions;
	PD_ARRAY(struct named_dso) dsos; /* by their numbers */
	/* For each location: its own frame, a count, and then that many frames, outermost first. */
	PD_ARRAY(uint32_t) inline_chains;
	PD_ARRAY(struct placeholder) generated, kernel;
	PD_ARRAY(struct source_placeholder) sources;
	struct pinned_names pinned; /* the caller fills it, and symbolizer_finish() renumbers it */
	size_t postponed;	    /* how many kernel locations, counting repeats */
};

/* The caller then initializes the resolver. */
void symbolizer_init(struct symbolizer *s, struct pd_hist *hist, struct machine *machine,
		     unsigned details, bool inlines);
void symbolizer_free(struct symbolizer *s);

/*
 * Resolve the placeholders.  They stand for generated code, whose perf map may still have been
 * growing; for the kernel, while kallsyms was being read; and for lines in large debug files.  True
 * if frames and nodes were renumbered; then call symbolizer_clear() before counting more.
 */
bool symbolizer_finish(struct symbolizer *s);

/* Forget all that was put in the histogram. */
void symbolizer_clear(struct symbolizer *s);

/* The string for a name in dso's symbol table, as it is shown. */
uint32_t symbolizer_symbol(struct symbolizer *s, const struct dso *dso, const char *name);

/* The string for the thread's name, or for ":TID" if it has none. */
uint32_t symbolizer_comm(struct symbolizer *s, const struct thread *thread);

static inline const struct map *symbolizer_map(struct symbolizer *s,
					       const struct address_space *space, uint64_t address)
{
	const struct map *map = space_find(space, address);

	return !map->dso && space == s->machine->kernel
		   ? kernel_find_bpf(&s->resolver.kernel, address)
		   : map;
}

static inline struct location symbolizer_location_in(const struct symbolizer *s,
						     const struct map *map, uint64_t address)
{
	return (struct location){ .dso = map->dso,
				  .offset = (address + map->delta) & s->offset_mask };
}

static inline struct location symbolizer_locate(struct symbolizer *s,
						const struct address_space *space, uint64_t address)
{
	return symbolizer_location_in(s, symbolizer_map(s, space, address), address);
}

static inline uint32_t location_tag(struct location location)
{
	return location.dso ? location.dso->number + 1 : 0;
}

static inline struct location_slot *symbolizer_first_slot(const struct symbolizer *s, uint32_t tag,
							  uint64_t offset)
{
	uint64_t key = (offset >> s->granule) + ((uint64_t)tag << 37);

	return &s->slots[key * 0x9e3779b97f4a7c15 >> s->shift];
}

static inline void symbolizer_prefetch(const struct symbolizer *s, struct location location)
{
	__builtin_prefetch(symbolizer_first_slot(s, location_tag(location), location.offset));
}

uint32_t symbolizer_miss(struct symbolizer *s, struct location location);

static inline uint32_t symbolizer_look_up(struct symbolizer *s, struct location location)
{
	uint32_t tag = location_tag(location);
	const struct location_slot *slot = symbolizer_first_slot(s, tag, location.offset);

	for (int n = 0; n < LOCATION_PROBES && slot->size; n++, slot++)
		if (location.offset - slot->offset < slot->size && slot->tag == tag)
			return slot->name;
	return symbolizer_miss(s, location);
}

/* The frame of a sample at location: its real function, with its innermost line. */
static inline uint32_t symbolizer_frame(struct symbolizer *s, struct location location)
{
	uint32_t name = symbolizer_look_up(s, location);

	return s->inlines ? s->inline_chains.items[name] : name;
}

/* Push location, and the functions inlined there, on the stack `callers`.  Returns the new node. */
static inline uint32_t symbolizer_push(struct symbolizer *s, uint32_t callers,
				       struct location location)
{
	uint32_t name = symbolizer_look_up(s, location);

	if (!s->inlines)
		return pd_hist_node(s->hist, callers, name);
	for (uint32_t n = 0; n < s->inline_chains.items[name + 1]; n++)
		callers = pd_hist_node(s->hist, callers, s->inline_chains.items[name + 2 + n]);
	return callers;
}

/* What replaces a placeholder frame. */
struct replacement {
	uint32_t frame;	       /* 0 if the frame is no placeholder */
	uint32_t first, count; /* if count is not 0, stacks get these frames of inline_chains */
};

/*
 * Rebuild the histogram with replacements[n] for each frame n below `known` that has one, and merge
 * what has become equal, unless it has detail and so is yet to be merged.  Postponed lines are
 * numbered as if they had been looked up at once, so a histogram's bytes do not depend on how a
 * debug file is compressed.
 */
void replace_placeholders(struct symbolizer *s, const struct replacement *replacements,
			  size_t known);
