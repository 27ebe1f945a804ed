#include "pdrecord/remote/symbols.h"

#include <sys/mman.h>
#include <unistd.h>

#include "pdrecord/elf/binary.h"

struct walk {
	uint64_t bias;
	bool is_32_bit;
	remote_symbol_fn *take;
	void *context;
};

bool remote_code_walk(struct remote_thread thread, remote_code_fn *take, void *context)
{
	struct maps maps = { 0 };

	if (!maps_read(&maps, thread.pid, thread.tid))
		return false;
	for (size_t n = 0; n < maps.all.count; n++)
		if (maps.all.items[n].ino && maps.all.items[n].prot & PROT_EXEC)
			take(context, &maps, &maps.all.items[n]);
	maps_free(&maps);
	return true;
}

static bool find_bias(Elf *elf, const struct pd_mmap *map, uint64_t *bias)
{
	GElf_Phdr segment;

	for (int n = 0; gelf_getphdr(elf, n, &segment); n++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    map->pgoff < segment.p_offset + segment.p_filesz &&
		    segment.p_offset < map->pgoff + map->len) {
			*bias = map->start - map->pgoff - (segment.p_vaddr - segment.p_offset);
			return true;
		}
	}
	return false;
}

static void take_symbol(void *walk, const char *name, const GElf_Sym *symbol, bool is_exported)
{
	const struct walk *w = walk;

	(void)is_exported;
	if (symbol->st_shndx != SHN_UNDEF)
		w->take(w->context, &(struct remote_symbol){ name, symbol->st_value + w->bias,
							     symbol->st_size, w->is_32_bit });
}

bool remote_symbols_walk(const struct maps *maps, const struct pd_mmap *map, bool all,
			 const char *sign, remote_symbol_fn *take, void *context)
{
	int fd = maps_open_file(maps, map);

	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	struct walk w = { 0, gelf_getclass(elf) != ELFCLASS64, take, context };

	if (elf && find_bias(elf, map, &w.bias))
		binary_walk_symbols(elf, all || (sign && binary_section(elf, sign)), take_symbol,
				    &w);
	elf_end(elf);
	close(fd);
	return true;
}
