#include "pdhist/count/namer.h"

#include <stdlib.h>

#include "pdhist/symbol/demangle.h"

enum { SLOT_BITS_MIN = 10, SLOT_BITS_MAX = 19 };

static void new_slots(struct namer *namer, unsigned bits)
{
	free(namer->slots);
	namer->slots = pd_alloc((size_t)1 << bits, sizeof(*namer->slots));
	namer->shift = 64 - bits;
	namer->misses = 0;
}

void namer_init(struct namer *namer, struct pd_hist *hist, unsigned details)
{
	*namer = (struct namer){ .hist = hist,
				 .details = details,
				 .offset_mask = details & ~(unsigned)DETAIL_DSO ? UINT64_MAX : 0 };
	new_slots(namer, SLOT_BITS_MIN);
}

void namer_free(struct namer *namer)
{
	const struct dsos *dsos = &namer->resolver.machine->dsos;

	for (size_t n = 0; n < dsos->all.count; n++)
		if (dsos->all.items[n]->binary)
			free(dsos->all.items[n]->binary->frames);
	resolver_free(&namer->resolver);
	free(namer->objects.items);
	free(namer->slots);
}

static uint32_t object_of(struct namer *namer, const struct dso *dso)
{
	while (namer->objects.count <= dso->number)
		*PD_PUSH(namer->objects) = 0;
	if (namer->objects.items[dso->number])
		return namer->objects.items[dso->number];

	struct pd_build_id id = dso->binary ? dso->binary->build_id
					    : dsos_build_id(&namer->resolver.machine->dsos, dso);
	struct pd_object object = { .name = pd_hist_string(namer->hist, dso->name) };
	char text[PD_BUILD_ID_TEXT];

	object.path = pd_hist_string(namer->hist, dso->kind == DSO_KERNEL ? dso->name : dso->path);
	object.build_id = pd_hist_string(namer->hist, pd_build_id_text(&id, text));
	object.kind = dso->kind >= DSO_KERNEL ? PD_OBJECT_KERNEL
		      : dso->kind == DSO_JIT || strncmp(dso->name, "jitted-", 7) == 0
			  ? PD_OBJECT_JIT
			  : PD_OBJECT_USER;
	return namer->objects.items[dso->number] = pd_hist_object(namer->hist, &object);
}

/* An ELF symbol's version is no part of its name, but "@plt" is. */
static uint32_t symbol_string(struct namer *namer, const struct dso *dso, const char *name)
{
	const char *at = dso->kind == DSO_FILE && name[0] ? strchr(name + 1, '@') : NULL;
	bool stub = at && strcmp(at, "@plt") == 0;
	char *bare = at ? pd_format("%.*s", (int)(at - name), name) : NULL;
	char *plain = namer->resolver.opt->no_demangle ? NULL : demangle(bare ? bare : name);
	const char *text = plain ? plain : bare ? bare : name;
	char *whole = stub ? pd_format("%s@plt", text) : NULL;
	uint32_t string = pd_hist_string(namer->hist, whole ? whole : text);

	free(whole);
	free(plain);
	free(bare);
	return string;
}

static uint32_t name_place(struct namer *namer, struct place place)
{
	if (!place.dso || !namer->details)
		return 0;
	if (!(namer->details & DETAIL_SYMBOL))
		return pd_hist_frame(namer->hist,
				     &(struct pd_frame){ .object = object_of(namer, place.dso) });

	struct binary *b = resolver_binary(&namer->resolver, place.dso);
	const struct symbol *symbol = symtab_find(&b->symtab, binary_address(b, place.offset));

	if (!b->frames) /* one for each symbol, and a last for what has none */
		b->frames = pd_alloc(b->symtab.symbols.count + 1, sizeof(*b->frames));

	uint32_t *known = &b->frames[symbol ? (size_t)(symbol - b->symtab.symbols.items)
					    : b->symtab.symbols.count];

	if (!*known) {
		struct pd_frame frame = { .object = object_of(namer, place.dso) };

		frame.symbol = symbol ? symbol_string(namer, place.dso, symbol->name) : 0;
		*known = pd_hist_frame(namer->hist, &frame);
	}
	return *known;
}

uint32_t namer_miss(struct namer *namer, struct place place)
{
	uint32_t frame = name_place(namer, place);
	unsigned bits = 64 - namer->shift;

	if (++namer->misses > (size_t)1 << bits && bits < SLOT_BITS_MAX)
		new_slots(namer, bits + 3);
	*namer_slot(namer, place) =
	    (struct place_slot){ .offset = place.offset, .dso = place_tag(place), .frame = frame };
	return frame;
}
