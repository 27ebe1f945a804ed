/*
 * What HotSpot's generated code is at an address: its blob, and for a compiled method the methods
 * that were inlined there.  The answers are cached.  Code is freed and its addresses are used
 * again, so an answer counts only once java_site_holds() has passed it, in the same reading.
 */
#pragma once

#include "common/base/map.h"
#include "pdrecord/java/methods.h"

enum site_kind {
	SITE_STUB,
	SITE_METHOD,
	SITE_UPCALL,	   /* by which the foreign function interface enters Java */
	SITE_CONTINUATION, /* it thaws a virtual thread's frames, into room that has stale ones */
};

struct java_site {
	enum site_kind kind;
	uint64_t blob;
	uint64_t frame_size; /* in bytes, with the return address; 0 if the blob gives none */
	bool is_call;	/* the VM has a record of a call of Java, or of itself, that returns here */
	bool is_native; /* a method with no bytecode, whose calls the VM keeps no record of */
	bool in_prologue;
	bool in_stubs;		    /* which follow a method's own code */
	int32_t original_pc;	    /* where a deoptimised frame keeps its true pc, from its sp */
	struct named_frames frames; /* innermost first */

	uint64_t fingerprint;
	bool is_stale;
};

struct code_cache { /* zero it to begin */
	struct pd_map sites;
	size_t bytes;
	PD_ARRAY(struct java_scope) scopes, earlier;
	struct java_texts texts;
};

/*
 * NULL if there is no code at pc.  `is_return` says that pc follows a call, and was not
 * interrupted. A site stays until it is stale and is asked for again, or until code_cache_trim().
 */
struct java_site *java_site_at(struct code_cache *c, struct view *v, const struct jvm *vm,
			       uint64_t pc, bool is_return);

/*
 * Whether its blob is still there.  If not, it becomes stale.  Announce several to check them at
 * once.
 */
void java_site_announce(struct view *v, const struct jvm *vm, const struct java_site *site);
bool java_site_holds(struct view *v, const struct jvm *vm, struct java_site *site);

void code_cache_trim(struct code_cache *c); /* between readings, to bound its memory */
void code_cache_free(struct code_cache *c);
