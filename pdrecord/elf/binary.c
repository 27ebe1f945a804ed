#include "pdrecord/elf/binary.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/binary/debug_paths.h"
#include "common/binary/recorded.h"
#include "pdrecord/elf/debug_info.h"

enum { VERSION_HIDDEN = 0x8000 }; /* in .gnu.version: only old programs get that symbol */

bool function_comes_from(const struct function *piece, const struct function *whole,
			 const char *suffix)
{
	size_t length = strlen(whole->name);

	return strncmp(piece->name, whole->name, length) == 0 &&
	       strncmp(piece->name + length, suffix, strlen(suffix)) == 0;
}

bool function_is_cold(const struct function *f)
{
	const char *cold = strstr(f->name, ".cold");

	return cold && (!cold[5] || cold[5] == '.');
}

struct binary *binary_open(const char *file, const char *root, const char *path)
{
	int fd = pd_open_regular(file);

	return fd < 0 ? NULL : binary_adopt(fd, root, path);
}

/* libelf's mapping is private, and into such a one the kernel writes the breakpoints of probes. */
static bool map_bytes(struct binary *b, size_t size)
{
	b->bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, b->fd, 0);
	b->size = b->bytes == MAP_FAILED ? 0 : size;
	return b->size;
}

struct binary *binary_adopt(int fd, const char *root, const char *path)
{
	struct stat status;

	elf_version(EV_CURRENT);

	struct binary *b = pd_alloc(1, sizeof(*b));

	*b = (struct binary){ .path = pd_strdup(path),
			      .root = pd_strdup(root),
			      .fd = fd,
			      .debug_fd = -1,
			      .elf = elf_begin(fd, ELF_C_READ_MMAP, NULL) };
	if (!b->elf || !gelf_getehdr(b->elf, &b->header) || fstat(fd, &status) != 0 ||
	    !map_bytes(b, (size_t)status.st_size)) {
		binary_close(b);
		errno = ENOEXEC;
		return NULL;
	}
	b->device = status.st_dev;
	b->inode = status.st_ino;
	return b;
}

void binary_close(struct binary *b)
{
	debug_info_close(b);
	elf_end(b->elf);
	elf_end(b->debug);
	if (b->size)
		munmap(b->bytes, b->size);
	close(b->fd);
	if (b->debug_fd >= 0)
		close(b->debug_fd);
	free(b->functions.items);
	free(b->unwound.items);
	free(b->path);
	free(b->root);
	free(b);
}

Elf_Scn *binary_section(Elf *elf, const char *name)
{
	size_t names;
	GElf_Shdr header;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *own =
		    gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;

		if (own && strcmp(own, name) == 0)
			return section;
	}
	return NULL;
}

uint64_t binary_offset(const struct binary *b, uint64_t address, uint32_t flags)
{
	GElf_Phdr segment;

	for (int n = 0; gelf_getphdr(b->elf, n, &segment); n++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & flags) == flags &&
		    address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

struct pd_cursor binary_bytes(const struct binary *b, uint64_t address, uint32_t flags)
{
	uint64_t offset = binary_offset(b, address, flags);

	return offset && offset < b->size
		   ? pd_cursor_of(b->bytes + offset, b->size - (size_t)offset)
		   : pd_cursor_of("", 0);
}

bool binary_is_plt(const struct binary *b, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	for (size_t n = 0; n < PD_COUNT(names); n++)
		if (gelf_getshdr(binary_section(b->elf, names[n]), &header) &&
		    address - header.sh_addr < header.sh_size)
			return true;
	return false;
}

const char *binary_import(const struct binary *b, uint64_t slot)
{
	GElf_Shdr header, symbols;
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; slot && (section = elf_nextscn(b->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;

		Elf_Data *data = elf_getdata(section, NULL);
		Elf_Scn *table = elf_getscn(b->elf, header.sh_link);

		for (int n = 0; gelf_getrela(data, n, &relocation); n++)
			if (relocation.r_offset == slot && GELF_R_SYM(relocation.r_info) &&
			    gelf_getshdr(table, &symbols) &&
			    gelf_getsym(elf_getdata(table, NULL),
					(int)GELF_R_SYM(relocation.r_info), &symbol))
				return elf_strptr(b->elf, symbols.sh_link, symbol.st_name);
	}
	return NULL;
}

char *binary_loader(const struct binary *b)
{
	GElf_Phdr segment;
	char path[PATH_MAX] = "";

	for (int n = 0; gelf_getphdr(b->elf, n, &segment); n++)
		if (segment.p_type == PT_INTERP && segment.p_filesz < sizeof(path) &&
		    pread(b->fd, path, (size_t)segment.p_filesz, (off_t)segment.p_offset) > 0)
			return pd_strdup(path);
	return NULL;
}

/* Takes over path.  Another build's addresses would put a probe within an instruction. */
static void try_debug_file(struct binary *b, const struct pd_build_id *id, char *path)
{
	int fd = b->debug ? -1 : pd_open_regular(path);

	free(path);
	if (fd < 0)
		return;

	struct pd_build_id own = pd_build_id_of_elf(fd);

	if (pd_build_id_equal(id, &own) && (b->debug = elf_begin(fd, ELF_C_READ_MMAP, NULL)))
		b->debug_fd = fd;
	else
		close(fd);
}

static void find_debug_file(struct binary *b)
{
	struct pd_build_id id = pd_build_id_of_elf(b->fd);
	Elf_Data *link = elf_getdata(binary_section(b->elf, ".gnu_debuglink"), NULL);
	bool has_link = link && link->d_buf && memchr(link->d_buf, 0, link->d_size);

	if (!id.size)
		return;

	struct pd_debug_paths paths =
	    pd_debug_paths(b->root, b->path, has_link ? link->d_buf : NULL, &id);

	for (size_t n = 0; n < paths.count; n++)
		try_debug_file(b, &id, paths.items[n]);
	/* The host may have the debug file of a container's binary. */
	try_debug_file(b, &id, pd_build_id_path("", PD_DEBUG_ROOT, &id, ".debug"));
}

void binary_walk_symbols(Elf *elf, bool all, symbol_fn *take, void *context)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_DYNSYM && !(all && header.sh_type == SHT_SYMTAB)))
			continue;

		Elf_Data *data = elf_getdata(section, NULL);
		Elf_Data *versions = elf_getdata(binary_section(elf, ".gnu.version"), NULL);

		for (int n = 0; data && gelf_getsym(data, n, &symbol); n++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
			GElf_Versym version = 0;

			gelf_getversym(versions, n, &version);
			if (name && *name)
				take(context, name, &symbol,
				     header.sh_type == SHT_DYNSYM && !(version & VERSION_HIDDEN));
		}
	}
}

static bool is_named(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return strncmp(symbol, name, length) == 0 && (!symbol[length] || symbol[length] == '@');
}

static void take_function(void *binary, const char *name, const GElf_Sym *symbol, bool is_exported)
{
	struct binary *b = binary;
	int type = GELF_ST_TYPE(symbol->st_info);

	b->is_ocaml |= is_named(name, "caml_program");
	if (symbol->st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC) &&
	    binary_offset(b, symbol->st_value, PF_X))
		*PD_PUSH(b->functions) = (struct function){ name, symbol->st_value, symbol->st_size,
							    type == STT_GNU_IFUNC, is_exported };
}

static int compare_addresses(const void *left, const void *right)
{
	return PD_COMPARE(((const struct function *)left)->address,
			  ((const struct function *)right)->address);
}

/* The resolver of an indirect function has a plain symbol too. */
static void mark_resolvers(struct binary *b)
{
	struct function *all = b->functions.items;

	for (size_t n = 1; n < b->functions.count; n++)
		all[n].is_indirect |=
		    all[n - 1].is_indirect && all[n - 1].address == all[n].address;
	for (size_t n = b->functions.count; n > 1; n--)
		all[n - 2].is_indirect |=
		    all[n - 1].is_indirect && all[n - 1].address == all[n - 2].address;
}

void binary_load(struct binary *b)
{
	if (b->is_loaded)
		return;
	b->is_loaded = true;
	b->is_go = binary_section(b->elf, ".go.buildinfo") ||
		   binary_section(b->elf, ".note.go.buildid") ||
		   binary_section(b->elf, ".gopclntab");
	find_debug_file(b);
	binary_walk_symbols(b->elf, true, take_function, b);
	binary_walk_symbols(b->debug, true, take_function, b);
	if (b->functions.count)
		mergesort(b->functions.items, b->functions.count, sizeof(struct function),
			  compare_addresses);
	mark_resolvers(b);
}

const struct function *binary_function_at(const struct binary *b, uint64_t address)
{
	const struct function *all = b->functions.items, *found = NULL;
	size_t end = 0;

	for (size_t high = b->functions.count; end < high;) {
		size_t middle = end + (high - end) / 2;

		if (all[middle].address <= address)
			end = middle + 1;
		else
			high = middle;
	}
	for (size_t n = end; n && all[n - 1].address == all[end - 1].address; n--)
		found = address - all[n - 1].address < all[n - 1].size ? &all[n - 1] : found;
	return found;
}

struct wanted {
	const char *name;
	uint64_t address;
	bool is_ambiguous;
};

static void take_variable(void *wanted, const char *name, const GElf_Sym *symbol, bool is_exported)
{
	struct wanted *w = wanted;

	(void)is_exported;

	if (symbol->st_shndx == SHN_UNDEF || !is_named(name, w->name))
		return;
	w->is_ambiguous |= w->address && w->address != symbol->st_value;
	w->address = symbol->st_value;
}

uint64_t binary_variable(const struct binary *b, const char *name)
{
	struct wanted w = { .name = name };

	binary_walk_symbols(b->elf, true, take_variable, &w);
	binary_walk_symbols(b->debug, true, take_variable, &w);
	return w.is_ambiguous ? 0 : w.address;
}
