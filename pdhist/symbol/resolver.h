/*
 * From a dso to its code and symbols.  A name is given only when nothing contradicts it; what
 * stands in the way costs one warning, with the cure.
 */
#ifndef PDHIST_RESOLVER_H
#define PDHIST_RESOLVER_H

#include "common/meta.h"
#include "pdhist/model/machine.h"
#include "pdhist/symbol/binary.h"
#include "pdhist/symbol/kallsyms.h"

struct symbol_options {
	const char *kallsyms;
	bool no_demangle;
};

struct resolver {
	const struct symbol_options *opt;
	const struct pd_meta *meta;
	struct machine *machine;
	struct kallsyms kallsyms; /* loaded with the kernel's binary */
	bool warned_elsewhere;
};

void resolver_init(struct resolver *r, const struct symbol_options *opt, const struct pd_meta *meta,
		   struct machine *machine);

/* Frees the binaries of all the machine's dsos, too. */
void resolver_free(struct resolver *r);

/* Loaded when first asked for, and kept in the dso.  It is empty if nothing usable was found. */
struct binary *resolver_binary(struct resolver *r, struct dso *dso);

/* Whether the recording says that it was made on another machine. */
bool resolver_is_elsewhere(const struct resolver *r);

#endif
