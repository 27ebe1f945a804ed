#include "pdhist/kernel/kernel.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/message.h"
#include "common/binary/kernel.h"
#include "pdhist/base/resource_errors.h"
#include "pdhist/elf/symbols.h"
#include "pdhist/kernel/live_kallsyms.h"
#include "pdhist/locate/locate.h"

static const char other_kernel[] =
    "the running kernel is not the recorded one, so it gives no names; "
    "give that one's with --kallsyms or -k";

/* The kernel's mapping is named after the symbol whose address it records. */
static const char *reference_of(const struct dso *kernel)
{
	const char *bracket = kernel ? strchr(kernel->path, ']') : NULL;

	return bracket && bracket[1] ? bracket + 1 : "_text";
}

static bool read_kallsyms(struct kernel_symbols *symbols, const char *path, bool trusted_path)
{
	int fd = trusted_path ? -1 : resource_error_open(path);
	bool ok;

	kallsyms_free(&symbols->kallsyms);
	ok = trusted_path ? text_file_load(&symbols->kallsyms.file, path)
			  : fd >= 0 && text_file_read(&symbols->kallsyms.file, fd);
	if (fd >= 0)
		close(fd);
	if (ok)
		kallsyms_parse(&symbols->kallsyms,
			       reference_of(symbols->locator->machine->kernel_dso));
	return ok;
}

void kernel_read_ahead(struct kernel_symbols *symbols)
{
	bool sampled = false;

	for (size_t n = 0; n < symbols->locator->meta->events.count; n++)
		sampled |= !symbols->locator->meta->events.items[n]->attr.exclude_kernel;
	if (sampled && symbols->locator->machine->kernel_dso && !symbols->locator->opt->kallsyms &&
	    !symbols->locator->opt->vmlinux &&
	    locate_compare_kernel(symbols->locator) != PD_DIFFERS)
		symbols->live = live_kallsyms_start();
}

static bool read_live_kallsyms(struct kernel_symbols *symbols)
{
	const struct dso *kernel = symbols->locator->machine->kernel_dso;
	struct live_kallsyms *live = symbols->live ? symbols->live : live_kallsyms_start();
	struct kernel_hits hits = { symbols->only_hits.items, symbols->only_hits.count,
				    reference_of(kernel), kernel ? kernel->base : 0 };

	symbols->live = NULL;
	kallsyms_free(&symbols->kallsyms);
	if (!live_kallsyms_finish(live, &hits, &symbols->kallsyms.file))
		return false;
	kallsyms_parse(&symbols->kallsyms, reference_of(kernel));
	return true;
}

static void read_given_kallsyms(struct kernel_symbols *symbols, const char *path)
{
	if (!read_kallsyms(symbols, path, true))
		pd_fail_errno("--kallsyms %s", path);
	if (symbols->kallsyms.hidden)
		pd_warn(
		    "%s: every address is 0, so the kernel has no names; copy it as root, or with "
		    "kernel.kptr_restrict set to 0",
		    path);
	else if (!symbols->kallsyms.lines && !symbols->kallsyms.bad_lines)
		pd_warn("%s: the file is empty, so the kernel has no names", path);
	else if (symbols->kallsyms.bad_lines)
		pd_warn("%s: %zu of its %zu lines are not 'ADDRESS TYPE NAME', and were skipped",
			path, symbols->kallsyms.bad_lines,
			symbols->kallsyms.lines + symbols->kallsyms.bad_lines);
}

static bool read_cached_kallsyms(struct kernel_symbols *symbols)
{
	struct pd_build_id id = locate_kernel_id(symbols->locator);
	char *path = pd_build_id_path("", symbols->locator->opt->cache, &id, "/kallsyms");
	bool ok = id.size && read_kallsyms(symbols, path, false) && !symbols->kallsyms.hidden;

	free(path);
	return ok;
}

static bool read_recorded_kallsyms(struct kernel_symbols *symbols)
{
	const struct pd_buffer *text = &symbols->locator->machine->kallsyms;

	if (!text->size)
		return false;
	pd_put(&symbols->kallsyms.file.text, text->data, text->size);
	pd_put(&symbols->kallsyms.file.text, "\n", 1);
	kallsyms_parse(&symbols->kallsyms, reference_of(symbols->locator->machine->kernel_dso));
	return !symbols->kallsyms.hidden;
}

static void seek_kallsyms(struct kernel_symbols *symbols)
{
	const struct dso *kernel = symbols->locator->machine->kernel_dso;
	struct kallsyms *k = &symbols->kallsyms;

	if (symbols->kallsyms_sought)
		return;
	symbols->kallsyms_sought = true;
	if (symbols->locator->opt->kallsyms) {
		read_given_kallsyms(symbols, symbols->locator->opt->kallsyms);
		return;
	}
	if (read_recorded_kallsyms(symbols))
		return;

	enum pd_match match = locate_compare_kernel(symbols->locator);

	/*
	 * A match by build-id is stronger than one by address, since kernels without KASLR all have
	 * the same address.
	 */
	if (match != PD_SAME && read_cached_kallsyms(symbols))
		return;

	bool live = match != PD_DIFFERS && read_live_kallsyms(symbols);
	bool hidden = k->hidden;

	/*
	 * With no build-id to compare, /proc/kallsyms is used only if the kernel is at the recorded
	 * address.
	 */
	if (live && !hidden && (match == PD_SAME || (kernel && kernel->base == k->reference)))
		return;
	if (match == PD_SAME && read_cached_kallsyms(symbols))
		return;
	kallsyms_free(k);
	symbols->kallsyms_problem =
	    hidden	       ? "/proc/kallsyms hides its addresses, so the kernel has no names; "
				 "run as root, or set kernel.kptr_restrict to 0 and "
				 "kernel.perf_event_paranoid to 1"
	    : match == PD_SAME ? "/proc/kallsyms cannot be read, so the kernel has no names; "
				 "use --kallsyms or -k"
			       : other_kernel;
}

static void report_problem(struct kernel_symbols *symbols)
{
	if (symbols->kallsyms_problem)
		pd_warn("%s", symbols->kallsyms_problem);
	symbols->kallsyms_problem = NULL;
}

static bool find_vmlinux(struct kernel_symbols *symbols, struct binary *b)
{
	static const char *const paths[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	const char *release = pd_feature_text(symbols->locator->meta, PD_FEATURE_OSRELEASE),
		   *root = symbols->locator->opt->symfs;
	const struct pd_build_id *id = &b->build_id;

	for (size_t n = 0; id->size && n < PD_COUNT(paths); n++)
		if (locate_try(&b->code,
			       pd_format("%s%s%s%s", root, paths[n][0], release, paths[n][1]), id))
			return true;
	return id->size &&
	       (locate_try(&b->code, pd_build_id_path(root, PD_DEBUG_ROOT, id, ".debug"), id) ||
		locate_try(&b->code, pd_build_id_path("", symbols->locator->opt->cache, id, "/elf"),
			   id) ||
		locate_try(&b->code, debuginfod_fetch(&symbols->locator->servers, id, true), id));
}

bool kernel_would_wait(struct kernel_symbols *symbols, const struct dso *dso)
{
	if (!symbols->live || symbols->kallsyms_sought ||
	    dso != symbols->locator->machine->kernel_dso || dso->binary)
		return false;
	if (symbols->locator->wants_code && !symbols->vmlinux_sought) {
		struct binary b = { .build_id = locate_kernel_id(symbols->locator) };

		symbols->vmlinux_sought = true;
		symbols->has_vmlinux = find_vmlinux(symbols, &b);
		elf_file_close(&b.code);
	}
	return !symbols->has_vmlinux;
}

static bool open_given_vmlinux(struct binary *b, const char *path)
{
	char text[PD_BUILD_ID_TEXT];

	if (locate_try(&b->code, pd_strdup(path), &b->build_id))
		return true;
	if (!locate_try(&b->code, pd_strdup(path), &(struct pd_build_id){ 0 }))
		pd_fail("-k %s: not an ELF file; a compressed vmlinuz will not do", path);
	elf_file_close(&b->code);
	pd_warn(
	    "%s: its build-id is not the recorded %s, so the kernel has no names; give the vmlinux "
	    "of that build",
	    path, pd_build_id_text(&b->build_id, text));
	return false;
}

/* The kernel moves at every boot.  A recorded address of 0 was hidden, and says nothing. */
static uint64_t bias_for(const struct dso *kernel, uint64_t reference)
{
	return kernel && kernel->base && reference ? reference - kernel->base : 0;
}

static void use_vmlinux(const struct dso *dso, struct binary *b)
{
	elf_symbols_add(b, &b->code);
	b->bias = bias_for(dso, elf_symbol_value(&b->code, reference_of(dso)));
	b->debug_sought = true;
}

void kernel_load(struct kernel_symbols *symbols, const struct dso *dso, struct binary *b)
{
	struct kallsyms *k = &symbols->kallsyms;

	if (symbols->locator->opt->vmlinux) {
		if (open_given_vmlinux(b, symbols->locator->opt->vmlinux))
			use_vmlinux(dso, b);
		return;
	}
	seek_kallsyms(symbols);
	if (!symbols->locator->opt->kallsyms &&
	    (symbols->locator->wants_code || !k->kernel.symbols.count) &&
	    find_vmlinux(symbols, b)) {
		use_vmlinux(dso, b);
		return;
	}
	report_problem(symbols);
	b->symtab = k->kernel;
	k->kernel = (struct symtab){ 0 };
	b->bias = bias_for(dso, k->reference);
}

static bool load_module_file(struct kernel_symbols *symbols, const struct dso *dso,
			     struct binary *b)
{
	const struct pd_build_id *id = &b->build_id;
	const char *root = symbols->locator->opt->symfs;

	if (dso->path[0] != '/' && !id->size)
		return false;
	if (!locate_try(&b->code, pd_format("%s%s", root, dso->path), id) &&
	    !(id->size &&
	      (locate_try(&b->code, pd_build_id_path("", symbols->locator->opt->cache, id, "/elf"),
			  id) ||
	       locate_try(&b->code, pd_build_id_path(root, PD_DEBUG_ROOT, id, ".debug"), id))))
		return false;
	elf_symbols_add(b, &b->code);
	b->bias = -dso->base;
	return b->symtab.symbols.count > 0;
}

/*
 * A kallsyms from another boot, or from after the module was reloaded, has the module at another
 * address and is not used.
 */
static bool load_module_from_kallsyms(struct kernel_symbols *symbols, const struct dso *dso,
				      struct binary *b)
{
	const struct kallsyms *k = &symbols->kallsyms;
	uint64_t size = dso->first_map.size;

	seek_kallsyms(symbols);
	for (size_t n = 0; n < k->modules.count; n++) {
		const struct module_symbol *s = &k->modules.items[n];

		if (s->address - dso->base < size && strcmp(s->module, dso->name) == 0)
			symtab_add(&b->symtab, s->name, s->address, 0, dso->base + size, s->rank);
	}
	if (bias_for(symbols->locator->machine->kernel_dso, k->reference))
		symtab_free(&b->symtab);
	return b->symtab.symbols.count > 0;
}

void kernel_load_module(struct kernel_symbols *symbols, const struct dso *dso, struct binary *b)
{
	/* Without -m, a module's file is used only if its build-id matches. */
	if ((symbols->locator->opt->modules && load_module_file(symbols, dso, b)) ||
	    load_module_from_kallsyms(symbols, dso, b) ||
	    (!symbols->locator->opt->modules && b->build_id.size &&
	     load_module_file(symbols, dso, b)))
		return;
	if (symbols->locator->opt->modules)
		pd_warn(
		    "%s: no file of the recorded build is there, so it gives no names; use --symfs",
		    dso->path);
	else
		pd_note("%s: not in the kernel's listing at that address; try -m", dso->name);
	report_problem(symbols);
}

static int compare_addresses(const void *a, const void *b)
{
	const struct module_symbol *x = a, *y = b;

	return x->address != y->address ? PD_COMPARE(x->address, y->address)
					: strcmp(x->name, y->name);
}

/*
 * kallsyms has no sizes, so a program extends to the next symbol if that is near, and otherwise for
 * a page.
 */
static void map_bpf_programs(struct kernel_symbols *symbols)
{
	enum { PAGE = 4096, NEAR = 64 << 10 };
	struct machine *m = symbols->locator->machine;
	struct kallsyms *k = &symbols->kallsyms;

	m->bpf = space_new();
	seek_kallsyms(symbols);
	if (!k->modules.count || bias_for(m->kernel_dso, k->reference))
		return;
	qsort(k->modules.items, k->modules.count, sizeof(*k->modules.items), compare_addresses);
	for (size_t n = 0; n < k->modules.count; n++) {
		const struct module_symbol *s = &k->modules.items[n];
		uint64_t gap = n + 1 < k->modules.count ? s[1].address - s->address : UINT64_MAX;
		struct map map = { .start = s->address, .size = gap <= NEAR ? gap : PAGE };

		if (strcmp(s->module, "[bpf]") != 0)
			continue;
		map.dso = dsos_for_ksymbol(&m->dsos, s->name, s->address, space_no_map());
		m->bpf = space_insert(m->bpf, &map, ++m->versions);
	}
}

const struct map *kernel_find_bpf(struct kernel_symbols *symbols, uint64_t address)
{
	if (!symbols->locator->machine
		 ->kernel_dso) /* kallsyms cannot be matched to the recorded boot */
		return space_no_map();
	if (!symbols->locator->machine->bpf)
		map_bpf_programs(symbols);
	return space_find(symbols->locator->machine->bpf, address);
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	kallsyms_free(&symbols->kallsyms);
	live_kallsyms_cancel(symbols->live);
	free(symbols->only_hits.items);
}
