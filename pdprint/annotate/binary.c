#include "pdprint/annotate/binary.h"

#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/build_id.h"

/* Old recordings pad a short id with zeros. */
static bool is_same_id(const char *recorded, const char *found)
{
	size_t size = strlen(found);

	return size && strncmp(recorded, found, size) == 0 &&
	       !recorded[size + strspn(recorded + size, "0")];
}

/* What is wrong with a file, or NULL. */
static char *check(const char *path, const char *id)
{
	char found[PD_BUILD_ID_TEXT];
	int fd = pd_open_regular(path);

	if (fd < 0)
		return pd_format("cannot open %s: %s", path,
				 errno == EINVAL ? "not a regular file" : strerror(errno));

	struct pd_build_id build_id = pd_build_id_of_elf(fd);

	close(fd);
	pd_build_id_text(&build_id, found);
	if (!*id || is_same_id(id, found))
		return NULL;
	return pd_format("%s has build-id %s, not the recorded %s", path, *found ? found : "(none)",
			 id);
}

/* A file of a build-id's in root, if it is really that one; else NULL. */
static char *find_by_id(const char *root, const char *id, const char *suffix)
{
	if (strlen(id) <= 2 || id[strspn(id, "0123456789abcdef")])
		return NULL;

	char *path = pd_format("%s%s/.build-id/%.2s/%s%s", *root == '/' ? "" : "./", root, id,
			       id + 2, suffix);
	char *problem = check(path, id);

	if (problem) {
		free(path);
		path = NULL;
	}
	free(problem);
	return path;
}

static char *find_cached(const char *id, const char *const suffixes[])
{
	char *root = pd_build_id_cache();
	char *path = NULL;

	for (; !path && *suffixes; suffixes++)
		path = find_by_id(root, id, *suffixes);
	free(root);
	return path;
}

char *binary_find(const char *path, const char *id, char **problem)
{
	*problem = check(path, id);
	if (!*problem)
		return pd_format("%s%s", *path == '/' ? "" : "./", path);

	char *cached = find_cached(id, (const char *const[]){ "/elf", "/vdso", "", NULL });

	if (cached) {
		free(*problem);
		*problem = NULL;
	}
	return cached;
}

static uint64_t size_in_elf(Elf *elf, uint64_t start)
{
	GElf_Ehdr header;
	uint64_t size = 0;

	if (!gelf_getehdr(elf, &header))
		return 0;

	uint64_t thumb_bit = header.e_machine == EM_ARM;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr about;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &about) ||
		    (about.sh_type != SHT_SYMTAB && about.sh_type != SHT_DYNSYM))
			continue;

		Elf_Data *data = elf_getdata(section, NULL);

		for (int n = 0; data && gelf_getsym(data, n, &symbol); n++)
			if ((symbol.st_value & ~thumb_bit) == start &&
			    symbol.st_shndx != SHN_UNDEF &&
			    GELF_ST_TYPE(symbol.st_info) != STT_TLS && symbol.st_size > size)
				size = symbol.st_size;
	}
	return size;
}

static uint64_t size_in_file(const char *path, uint64_t start)
{
	int fd = path ? pd_open_regular(path) : -1;

	if (fd < 0)
		return 0;
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	uint64_t size = elf ? size_in_elf(elf, start) : 0;

	elf_end(elf);
	close(fd);
	return size;
}

uint64_t binary_function_size(const char *path, const char *id, uint64_t start)
{
	uint64_t size = size_in_file(path, start);

	if (size)
		return size;

	char *debug = find_by_id("/usr/lib/debug", id, ".debug");

	if (!debug)
		debug = find_cached(id, (const char *const[]){ "/debug", NULL });
	size = size_in_file(debug, start);
	free(debug);
	return size;
}
