#include "pdhist/symbol/resolver.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdhist/dwarf/dwarf.h"
#include "pdhist/elf/decompress.h"
#include "pdhist/elf/symbols.h"
#include "pdhist/go/pclntab.h"
#include "pdhist/locate/locate.h"
#include "pdhist/symbol/perf_map.h"
#include "pdhist/symbol/simpleperf.h"

void resolver_init(struct resolver *r, const struct symbol_options *opt, const struct pd_meta *meta,
		   struct machine *machine)
{
	*r = (struct resolver){ .locator = { .opt = opt, .meta = meta, .machine = machine },
				.kernel.locator = &r->locator };
}

void resolver_unload(struct binary *b)
{
	if (!b)
		return;
	dwarf_info_free(b->dwarf);
	go_pclntab_free(b->go);
	cfi_table_free(b->eh_frame);
	cfi_table_free(b->debug_frame);
	binary_free(b);
}

void resolver_free(struct resolver *r)
{
	for (size_t n = 0; n < r->locator.machine->dsos.all.count; n++)
		resolver_unload(r->locator.machine->dsos.all.items[n]->binary);
	kernel_symbols_free(&r->kernel);
	debuginfod_close(r->locator.servers);
}

static void open_mini_debug_info(struct binary *b)
{
	Elf_Data *data = elf_section_data(elf_file_section(&b->code, ".gnu_debugdata", NULL));
	int fd = data ? decompress_to_memfd(data->d_buf, data->d_size) : -1;

	if (fd < 0)
		return;
	elf_file_open(&b->mini, fd, b->code.path);
	close(fd);
}

/*
 * A debug file's program headers have no usable offsets.  If the binary is gone, a mapping that is
 * as long as the only code segment must be that segment.
 */
static bool infer_segment(struct binary *b, const struct map *map)
{
	GElf_Phdr phdr, code = { 0 };
	int count = 0;

	for (int n = 0; gelf_getphdr(b->debug.elf, n, &phdr); n++)
		if (phdr.p_type == PT_LOAD && phdr.p_flags & PF_X && !count++)
			code = phdr;
	for (uint64_t page = 4096; count == 1 && page <= 65536; page *= 4) {
		if ((code.p_vaddr % page + code.p_memsz + page - 1) / page * page != map->size)
			continue;
		*PD_PUSH(b->segments) = (struct segment){ map->start + map->delta, map->size,
							  code.p_vaddr / page * page };
		return true;
	}
	return false;
}

static void load_file(struct resolver *r, const struct dso *dso, struct binary *b)
{
	char *problem = locate_code(&r->locator, dso, b);

	if (b->code.elf)
		binary_add_segments(b);
	if (!elf_file_section(&b->code, ".symtab", NULL))
		locate_debug_file(&r->locator, dso, b);
	if (!b->code.elf && b->debug.elf && !infer_segment(b, &dso->first_map))
		elf_file_close(&b->debug);
	if (!b->debug.elf)
		open_mini_debug_info(b);
	elf_symbols_add(b, &b->debug);
	elf_symbols_add(b, &b->mini);
	elf_symbols_add(b, &b->code);
	go_symbols_add(b);
	if (b->code.elf && !b->debug.elf && b->code.header.e_shoff &&
	    !elf_file_has_sections(&b->code))
		pd_warn("%s: damaged: its sections cannot be read, so it gives %s", b->code.path,
			b->symtab.symbols.count ? "only the names that it exports" : "no names");
	else if (b->code.elf)
		elf_symbols_add_plt(b);
	else if (!b->debug.elf && problem)
		pd_warn("%s", problem);
	if (b->code.elf || b->debug.elf)
		pd_note("%s: %zu symbols from %s", dso->path, b->symtab.symbols.count,
			b->debug.elf ? b->debug.path : b->code.path);
	free(problem);
}

static void release_perf_map(struct binary *b)
{
	if (b->map_fd >= 0 && !descriptor_is_spare(b->map_fd)) {
		close(b->map_fd);
		b->map_fd = -1;
	}
}

/* Load the symbols that the recording itself has.  True if no file should be read as well. */
static bool load_embedded(struct resolver *r, const struct dso *dso, struct binary *b)
{
	const struct symbol_options *opt = r->locator.opt;

	if (dso->kind == DSO_JIT || (dso->kind >= DSO_KERNEL && (opt->kallsyms || opt->vmlinux)))
		return false;

	enum embedded embedded = simpleperf_load(r->locator.meta, dso, b);

	/* simpleperf does not name its host, so a local file is not trusted by its path alone. */
	return embedded == EMBEDDED_OTHER || (embedded && !b->build_id.size && !*opt->symfs);
}

static void load_by_kind(struct resolver *r, const struct dso *dso, struct binary *b)
{
	if (dso->kind == DSO_FILE)
		load_file(r, dso, b);
	else if (dso->kind == DSO_JIT)
		b->map_fd = locate_perf_map(&r->locator, dso);
	else if (dso->kind == DSO_KERNEL)
		kernel_load(&r->kernel, dso, b);
	else if (dso->kind == DSO_MODULE)
		kernel_load_module(&r->kernel, dso, b);
	else if (dso->kind == DSO_KSYMBOL)
		symtab_add(&b->symtab, dso->path, dso->base, 0, UINT64_MAX, SYMBOL_GLOBAL);
}

void resolver_load(struct resolver *r, struct dso *dso)
{
	struct binary *b = dso->binary = binary_new();

	b->build_id = dsos_build_id(&r->locator.machine->dsos, dso);
	if (!load_embedded(r, dso, b))
		load_by_kind(r, dso, b);
	binary_suspend(b);
	release_perf_map(b);
	symtab_finish(&b->symtab);
}

void resolver_read_perf_map(struct resolver *r, struct dso *dso)
{
	struct binary *b = resolver_binary(r, dso);
	struct stat st;

	if (b->map_fd < 0) /* some runtimes write it only as they exit */
		b->map_fd = locate_perf_map(&r->locator, dso);
	if (b->map_fd < 0 || fstat(b->map_fd, &st) != 0 ||
	    st.st_size == lseek(b->map_fd, 0, SEEK_CUR)) {
		release_perf_map(b);
		return;
	}

	bool first = !b->map_text.text.data;

	symtab_free(&b->symtab);
	lseek(b->map_fd, 0, SEEK_SET);
	text_file_read(&b->map_text, b->map_fd);
	release_perf_map(b);

	size_t bad = perf_map_parse(&b->map_text, &b->symtab);

	symtab_finish(&b->symtab);
	if (bad && first)
		pd_warn("%s: skipped %zu lines that are not 'START SIZE NAME'", dso->path, bad);
}

struct cfi_table *resolver_eh_frame(struct binary *b)
{
	if (!b->eh_frame_sought && elf_file_resume(&b->code)) {
		b->eh_frame = cfi_open_eh_frame(&b->code);
		elf_file_suspend(&b->code);
	}
	b->eh_frame_sought = true;
	return b->eh_frame;
}

struct cfi_table *resolver_debug_frame(struct resolver *r, struct dso *dso)
{
	struct binary *b = dso->binary;
	struct elf_file *file = b->debug_frame_sought ? NULL : locate_dwarf_file(&r->locator, dso);

	b->debug_frame_sought = true;
	if (!file)
		return b->debug_frame;
	b->debug_frame = cfi_open_debug_frame(file);
	if (!elf_file_suspend(file)) {
		cfi_table_free(b->debug_frame);
		b->debug_frame = NULL;
	}
	return b->debug_frame;
}

/*
 * DWARF comes first if there is a symbol table, whose names it shares.  Go's tables serve stripped
 * programs, and those built with -ldflags=-w.
 */
size_t resolver_source(struct resolver *r, struct dso *dso, uint64_t address,
		       struct source_frame frames[INLINE_DEPTH_MAX])
{
	bool stripped = go_is_stripped(dso->binary);
	size_t count = stripped ? go_source(dso->binary, address, frames) : 0;

	if (!count)
		count = dwarf_source(&r->locator, dso, address, frames);
	return count || stripped ? count : go_source(dso->binary, address, frames);
}

bool resolver_expect_source(struct resolver *r, struct dso *dso, uint64_t address)
{
	return !go_is_stripped(dso->binary) && dwarf_expect(&r->locator, dso, address);
}

static void add_file(struct binary *b, struct elf_file *file)
{
	size_t before = b->variables.symbols.count;

	if (!elf_file_resume(file))
		return;
	elf_symbols_add_variables(b, file);
	if (!elf_file_suspend(file))
		b->variables.symbols.count = before;
}

const char *resolver_variable(struct resolver *r, const struct map *map, uint64_t address)
{
	struct binary *b = resolver_binary(r, map->dso);

	if (!b->segments.count)
		return NULL;
	if (!b->variables_sought) {
		b->variables_sought = true;
		if (b->code.path)
			locate_debug_file(&r->locator, map->dso, b);
		add_file(b, &b->code);
		add_file(b, &b->debug);
		symtab_finish(&b->variables);
	}

	const struct segment *code = b->segments.items;
	const struct symbol *symbol =
	    symtab_find(&b->variables, address + map->delta - code->offset + code->address);

	return symbol ? symbol->name : NULL;
}
