#include "pdhist/frame/symbolizer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "pdhist/demangle/display_name.h"
#include "pdhist/kernel/kernel.h"
#include "pdhist/symbol/resolver.h"

enum { SLOT_BITS_MIN = 10, SLOT_BITS_MAX = 20, GRANULE_BITS = 9, TAG_MASK = (1 << 22) - 1 };

static void new_slots(struct symbolizer *s, unsigned bits)
{
	s->slots = pd_alloc(((size_t)1 << bits) + LOCATION_PROBES, sizeof(*s->slots));
	s->shift = 64 - bits;
	s->used = 0;
}

static void put_slot(struct symbolizer *s, struct location_slot slot)
{
	struct location_slot *home = symbolizer_first_slot(s, slot.tag, slot.offset);
	size_t n = 0;

	while (n < LOCATION_PROBES && home[n].size)
		n++;
	if (n < LOCATION_PROBES)
		s->used++;
	else
		n = s->evictions++ % LOCATION_PROBES;
	home[n] = slot;
}

static void make_room(struct symbolizer *s)
{
	struct location_slot *old = s->slots;
	unsigned bits = 64 - s->shift;
	size_t count = (size_t)1 << bits;

	if (s->used < count / 2 || bits == SLOT_BITS_MAX)
		return;
	new_slots(s, bits + (bits < 16 ? 2 : 1));
	for (size_t n = 0; n < count + LOCATION_PROBES; n++)
		if (old[n].size)
			put_slot(s, old[n]);
	free(old);
}

void symbolizer_init(struct symbolizer *s, struct pd_hist *hist, struct machine *machine,
		     unsigned details, bool inlines)
{
	*s = (struct symbolizer){ .hist = hist,
				  .machine = machine,
				  .details = details,
				  .inlines = inlines,
				  .offset_mask = details & ~(unsigned)DETAIL_DSO ? UINT64_MAX : 0,
				  .granule = inlines || details & (DETAIL_ADDR | DETAIL_FILE)
						 ? 0
						 : GRANULE_BITS };
	new_slots(s, SLOT_BITS_MIN);
}

static void clear_dsos(struct symbolizer *s)
{
	while (s->dsos.count)
		free(s->dsos.items[--s->dsos.count].frames);
}

void symbolizer_free(struct symbolizer *s)
{
	resolver_free(&s->resolver);
	clear_dsos(s);
	free(s->dsos.items);
	free(s->inline_chains.items);
	free(s->generated.items);
	free(s->kernel.items);
	free(s->sources.items);
	free(s->slots);
}

void symbolizer_clear(struct symbolizer *s)
{
	clear_dsos(s);
	s->inline_chains.count = s->generated.count = s->sources.count = 0;
	free(s->slots);
	new_slots(s, SLOT_BITS_MIN);
}

static struct named_dso *named(struct symbolizer *s, const struct dso *dso)
{
	while (s->dsos.count <= dso->number)
		*PD_PUSH(s->dsos) = (struct named_dso){ 0 };
	return &s->dsos.items[dso->number];
}

static uint32_t object_of(struct symbolizer *s, const struct dso *dso)
{
	if (named(s, dso)->object)
		return named(s, dso)->object;

	struct pd_build_id id =
	    dso->binary ? dso->binary->build_id : dsos_build_id(&s->machine->dsos, dso);
	struct pd_object object = { .name = pd_hist_string(s->hist, dso->name) };
	const char *path = dso->kind == DSO_KERNEL || dso->is_system_call ? dso->name : dso->path;
	char text[PD_BUILD_ID_TEXT];

	/* Addresses are for disassembling, which needs the file that was really found. */
	if (s->details & DETAIL_ADDR && dso->binary && dso->binary->code.path &&
	    strncmp(dso->binary->code.path, "/proc/", 6) != 0)
		path = dso->binary->code.path;
	object.path = pd_hist_string(s->hist, path);
	object.build_id = pd_hist_string(s->hist, pd_build_id_text(&id, text));
	object.kind = dso->kind >= DSO_KERNEL ? PD_OBJECT_KERNEL
		      : dso->kind == DSO_JIT || strncmp(dso->name, "jitted-", 7) == 0
			  ? PD_OBJECT_JIT
			  : PD_OBJECT_USER;
	return named(s, dso)->object = pd_hist_object(s->hist, &object);
}

static unsigned display_flags(const struct symbolizer *s, const struct dso *dso)
{
	return (s->resolver.locator.opt->no_demangle ? 0 : DISPLAY_DEMANGLED) |
	       (dso->kind == DSO_FILE ? DISPLAY_UNVERSIONED : 0);
}

uint32_t symbolizer_symbol(struct symbolizer *s, const struct dso *dso, const char *name)
{
	char *text = display_name_of(name, display_flags(s, dso)).name;
	uint32_t string = pd_hist_string(s->hist, text);

	free(text);
	return string;
}

/*
 * The variant tells functions of one name apart: it has the parameters, and a static function's
 * file.
 */
static void name_function(struct symbolizer *s, const struct dso *dso, const struct symbol *symbol,
			  struct pd_frame *frame)
{
	struct display_name shown =
	    display_name_of(symbol->name, display_flags(s, dso) | DISPLAY_PARAMETERS);
	const char *rest = shown.parameters ? shown.parameters : "";
	/* Rust has no parameters, and its files are named after hashes. */
	const char *file =
	    shown.parameters && !*rest ? NULL : symtab_file(&dso->binary->symtab, symbol);
	char *filed = file ? pd_format("%s [%s]", rest, file) : NULL;

	frame->symbol = pd_hist_string(s->hist, shown.name);
	frame->variant = pd_hist_string(s->hist, filed ? filed : rest);
	free(filed);
	free(shown.parameters);
	free(shown.name);
}

static void set_symbol(struct symbolizer *s, const struct dso *dso, const struct symbol *symbol,
		       uint64_t address, struct pd_frame *frame)
{
	bool exact = s->details & DETAIL_ADDR;

	frame->symbol =
	    symbol && s->details & DETAIL_SYMBOL ? symbolizer_symbol(s, dso, symbol->name) : 0;
	frame->addr = exact ? address : 0;
	frame->symbol_offset = exact && symbol ? (uint32_t)(address - symbol->start) : 0;
}

/* The frame of a whole function, with no address or line. */
static uint32_t function_frame(struct symbolizer *s, struct dso *dso, const struct symbol *symbol)
{
	struct binary *b = dso->binary;

	if (!named(s, dso)->frames)
		named(s, dso)->frames = pd_alloc(b->symtab.symbols.count + 1, sizeof(uint32_t));

	uint32_t *known = &named(s, dso)->frames[symbol ? (size_t)(symbol - b->symtab.symbols.items)
							: b->symtab.symbols.count];

	if (!*known) {
		struct pd_frame frame = { .object = object_of(s, dso) };

		if (symbol && s->details & DETAIL_SYMBOL) {
			name_function(s, dso, symbol, &frame);
			/* The kernel moves at each boot, so count from its base address. */
			frame.function =
			    symbol->start -
			    (dso->kind >= DSO_KERNEL ? binary_address(b, dso->base) : 0);
		}
		*known = pd_hist_frame(s->hist, &frame);
	}
	return *known;
}

/*
 * The frame for code with no symbol, which is that of its FDE if it has one.  Narrows the range in
 * answer to that FDE or gap.
 */
static uint32_t nameless_frame(struct symbolizer *s, struct dso *dso, uint64_t address,
			       struct symtab_range *answer)
{
	struct cfi_extent extent = cfi_find_extent(resolver_eh_frame(dso->binary), address);
	struct pd_frame frame = { .object = object_of(s, dso) };

	answer->first = MAX(answer->first, extent.first);
	answer->last = MIN(answer->last, extent.last);
	frame.function = extent.is_function ? extent.first : 0;
	if (extent.is_function && s->details & DETAIL_ADDR)
		frame.size = (uint32_t)(extent.last - extent.first + 1);
	return pd_hist_frame(s->hist, &frame);
}

static uint32_t jit_frame(struct symbolizer *s, struct location location)
{
	size_t known = s->hist->frames.count;
	uint32_t frame =
	    pd_hist_frame(s->hist, &(struct pd_frame){ .object = object_of(s, location.dso),
						       .addr = location.offset });

	if (frame == known)
		*PD_PUSH(s->generated) = (struct placeholder){ location.dso, frame };
	return frame;
}

static void name_generated(struct symbolizer *s)
{
	const struct dsos *dsos = &s->machine->dsos;

	for (size_t n = 0; s->generated.count && n < s->dsos.count; n++)
		if (s->dsos.items[n].object && dsos->all.items[n]->kind == DSO_JIT)
			resolver_read_perf_map(&s->resolver, dsos->all.items[n]);
	for (size_t n = 0; n < s->generated.count; n++) {
		const struct dso *dso = s->generated.items[n].dso;
		struct pd_frame *frame = &s->hist->frames.items[s->generated.items[n].frame];

		set_symbol(s, dso, symtab_find(&dso->binary->symtab, frame->addr), frame->addr,
			   frame);
	}
}

static uint32_t frame_at(struct symbolizer *s, struct pd_frame frame,
			 const struct source_frame *source, const struct source_frame *site)
{
	if (s->hist->flags & PD_HIST_DETAIL && site->file) {
		frame.site_file = pd_hist_string(s->hist, site->file);
		frame.site_line = site->line;
	}
	frame.file =
	    source->file && s->details & DETAIL_FILE ? pd_hist_string(s->hist, source->file) : 0;
	frame.line = s->details & DETAIL_LINE ? source->line : 0;
	return pd_hist_frame(s->hist, &frame);
}

/* Give frame its line.  With `inlines`, also append the location's entry to inline_chains. */
static uint32_t add_source(struct symbolizer *s, struct dso *dso, uint64_t address,
			   struct pd_frame frame)
{
	struct source_frame sources[INLINE_DEPTH_MAX];
	size_t count = resolver_source(&s->resolver, dso, address, sources);
	uint32_t own = count ? frame_at(s, frame, &sources[count - 1], &sources[0])
			     : pd_hist_frame(s->hist, &frame);

	if (!s->inlines || count < 2)
		return own;
	*PD_PUSH(s->inline_chains) = own;
	*PD_PUSH(s->inline_chains) = (uint32_t)count;
	for (size_t n = 0; n < count; n++) {
		if (n) {
			frame.symbol = sources[n].function
					   ? symbolizer_symbol(s, dso, sources[n].function)
					   : 0;
			frame.symbol_offset = frame.variant = frame.size = 0;
			frame.function = 0;
			frame.flags = PD_FRAME_INLINED;
		}
		*PD_PUSH(s->inline_chains) = frame_at(s, frame, &sources[n], &sources[n]);
	}
	return own;
}

/* How many bytes before and after a location are known to have the same name. */
struct name_extent {
	uint64_t before, after;
};

/* A range with no symbol may run into another segment, whose offsets map to other addresses. */
static struct name_extent extent_of(const struct binary *b, uint64_t offset,
				    struct symtab_range answer)
{
	const uint64_t most = 1 << GRANULE_BITS, address = binary_address(b, offset);
	struct name_extent extent = { MIN(address - answer.first, most),
				      MIN(answer.last - address, most) };

	if (binary_address(b, offset - extent.before) != address - extent.before)
		extent.before = 0;
	if (binary_address(b, offset + extent.after) != address + extent.after)
		extent.after = 0;
	return extent;
}

enum { POSTPONED_MAX = 1 << 16, FRAME_POSTPONED = 1 << 30, FRAME_LACKS_SOURCE = 1 << 29 };

static bool is_series(const struct symbolizer *s)
{
	return s->hist->flags & (PD_HIST_SAMPLES | PD_HIST_INTERVAL);
}

/*
 * Return a placeholder if the address is in a large debug file, which is best read once all its
 * hits are known; else 0.  There is a limit, because stacks of placeholders do not merge.  A plain
 * srcline is never postponed: it takes the fast path, whose order of rows depends on the frames'
 * numbers.
 */
static uint32_t postpone_source(struct symbolizer *s, struct dso *dso, uint64_t address,
				struct pd_frame named)
{
	if (is_series(s) || !(s->inlines || s->hist->flags & PD_HIST_DETAIL) ||
	    s->sources.count >= POSTPONED_MAX || s->hist->nodes.count >= POSTPONED_MAX ||
	    !resolver_expect_source(&s->resolver, dso, address))
		return 0;

	struct pd_frame placeholder = named;

	placeholder.addr = s->sources.count;
	placeholder.flags |= FRAME_LACKS_SOURCE;

	uint32_t frame = pd_hist_frame(s->hist, &placeholder);

	*PD_PUSH(s->sources) =
	    (struct source_placeholder){ { dso, frame }, address, named, s->hist->strings.count };
	return frame;
}

/*
 * Return a placeholder for a kernel address while kallsyms is being read; else 0.  There is a
 * limit, because counting with placeholders is slower.
 */
static uint32_t postpone(struct symbolizer *s, struct location location)
{
	if (is_series(s))
		return 0;
	if (s->postponed++ >= POSTPONED_MAX ||
	    !kernel_would_wait(&s->resolver.kernel, location.dso) ||
	    (s->kernel.count && s->kernel.items->dso != location.dso)) {
		if (s->kernel.count) /* the kernel that was hit first gets kallsyms */
			resolver_binary(&s->resolver, s->kernel.items->dso);
		return 0;
	}

	size_t known = s->hist->frames.count;
	uint32_t frame = pd_hist_frame(
	    s->hist, &(struct pd_frame){ .addr = location.offset, .flags = FRAME_POSTPONED });

	if (frame == known)
		*PD_PUSH(s->kernel) = (struct placeholder){ location.dso, frame };
	return frame;
}

static uint32_t name_location(struct symbolizer *s, struct location location,
			      struct name_extent *extent)
{
	*extent = location.dso ? (struct name_extent){ 0 }
			       : (struct name_extent){ UINT64_MAX, UINT64_MAX };
	if (!location.dso || !s->details)
		return pd_hist_frame(
		    s->hist,
		    &(struct pd_frame){ .addr = s->details & DETAIL_ADDR ? location.offset : 0 });
	if (s->details == DETAIL_DSO)
		return pd_hist_frame(s->hist,
				     &(struct pd_frame){ .object = object_of(s, location.dso) });

	uint32_t placeholder = location.dso->kind == DSO_KERNEL ? postpone(s, location) : 0;

	if (placeholder)
		return placeholder;

	struct binary *b = resolver_binary(&s->resolver, location.dso);

	if (location.dso->kind == DSO_JIT)
		return jit_frame(s, location);

	uint64_t address = binary_address(b, location.offset);
	struct symtab_range answer = symtab_look_up(&b->symtab, address);
	const struct symbol *symbol = answer.symbol;
	uint32_t function = !symbol && location.dso->kind == DSO_FILE && s->details & DETAIL_SYMBOL
				? nameless_frame(s, location.dso, address, &answer)
				: function_frame(s, location.dso, symbol);

	*extent = extent_of(b, location.offset, answer);
	if (!s->inlines && !(s->details & (DETAIL_ADDR | DETAIL_FILE)))
		return function;

	struct pd_frame frame = s->hist->frames.items[function];

	if (s->details & DETAIL_ADDR) {
		frame.addr = address;
		frame.symbol_offset = symbol ? (uint32_t)(address - symbol->start) : 0;
	}
	if (!s->inlines && !(s->details & DETAIL_FILE))
		return pd_hist_frame(s->hist, &frame);
	placeholder = postpone_source(s, location.dso, address, frame);
	return placeholder ? placeholder : add_source(s, location.dso, address, frame);
}

uint32_t symbolizer_miss(struct symbolizer *s, struct location location)
{
	struct name_extent extent;
	uint32_t chain = (uint32_t)s->inline_chains.count,
		 name = name_location(s, location, &extent);
	uint64_t low_bits = (UINT64_C(1) << s->granule) - 1;
	uint64_t before = MIN(location.offset & low_bits, extent.before);
	uint64_t size = before + 1 + MIN(~location.offset & low_bits, extent.after);

	if (s->inlines && s->inline_chains.count == chain) /* nothing is inlined there */
		for (int n = 0; n < 3; n++)
			*PD_PUSH(s->inline_chains) = n == 1 ? 1 : name;
	name = s->inlines ? chain : name;
	if (location_tag(location) > TAG_MASK)
		return name;
	make_room(s);
	put_slot(s, (struct location_slot){ .offset = location.offset - before,
					    .tag = location_tag(location) & TAG_MASK,
					    .size = size % (2 << GRANULE_BITS),
					    .name = name });
	return name;
}

static void name_sources(struct symbolizer *s, struct replacement *replacements)
{
	for (size_t n = 0; n < s->sources.count; n++) {
		const struct source_placeholder *source = &s->sources.items[n];
		uint32_t chain = (uint32_t)s->inline_chains.count;
		uint32_t own =
		    add_source(s, source->placeholder.dso, source->address, source->named);

		replacements[source->placeholder.frame] = (struct replacement){
			own, chain + 2,
			s->inline_chains.count > chain ? s->inline_chains.items[chain + 1] : 0
		};
	}
}

static void name_kernel(struct symbolizer *s, struct replacement *replacements)
{
	struct pd_hist *h = s->hist;
	struct resolver *r = &s->resolver;
	struct name_extent extent;

	for (size_t n = 0; n < s->kernel.count; n++)
		*PD_PUSH(r->kernel.only_hits) = h->frames.items[s->kernel.items[n].frame].addr;
	if (s->kernel.count)
		resolver_binary(r, s->kernel.items->dso);
	for (size_t n = 0; n < s->kernel.count; n++) {
		struct placeholder placeholder = s->kernel.items[n];

		replacements[placeholder.frame].frame = name_location(
		    s,
		    (struct location){ placeholder.dso, h->frames.items[placeholder.frame].addr },
		    &extent);
	}
}

bool symbolizer_finish(struct symbolizer *s)
{
	if (!s->generated.count && !s->kernel.count && !s->sources.count)
		return false;

	size_t known = s->hist->frames.count;
	struct replacement *replacements = pd_alloc(known, sizeof(*replacements));

	name_sources(s, replacements);
	name_kernel(s, replacements);
	name_generated(s);
	replace_placeholders(s, replacements, known);
	free(replacements);
	return true;
}

uint32_t symbolizer_comm(struct symbolizer *s, const struct thread *thread)
{
	char unnamed[16];

	if (thread->comm)
		return pd_hist_string(s->hist, thread->comm);
	snprintf(unnamed, sizeof(unnamed), ":%d", thread->tid);
	return pd_hist_string(s->hist, unnamed);
}
