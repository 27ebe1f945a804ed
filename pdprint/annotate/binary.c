/* Finds the file that holds a function's code, and the function's size. */
#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/binary/recorded.h"
#include "pdprint/annotate/annotation.h"

static struct pd_build_id parse_id(const char *text)
{
	struct pd_build_id id = { 0 };

	for (; text[0] && id.size < PD_BUILD_ID_MAX; text += text[1] ? 2 : 1)
		id.bytes[id.size++] = (uint8_t)strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	return id;
}

char *binary_find(const char *path, const char *id, const char *folder, char **problem)
{
	char *cache = folder ? pd_strdup(folder) : pd_build_id_cache();
	char *usable = NULL, text[PD_BUILD_ID_TEXT];
	struct pd_lookup_result found =
	    pd_find_recorded(&(struct pd_search_paths){ .root = "", .cache = cache },
			     &(struct pd_mapped_file){ .path = path, .id = parse_id(id) });

	*problem = NULL;
	if (found.verdict == PD_FOUND) {
		usable = pd_format("%s%s", *found.path == '/' ? "" : "./", found.path);
		close(found.fd);
	} else if (found.verdict == PD_OTHER_BUILD) {
		*problem =
		    pd_format("%s has build-id %s, not the recorded %s", path,
			      found.id.size ? pd_build_id_text(&found.id, text) : "(none)", id);
	} else {
		*problem = pd_format("cannot open %s: %s", path,
				     found.verdict == PD_DELETED ? strerror(ENOENT)
				     : found.error == EINVAL	 ? "not a regular file"
								 : strerror(found.error));
	}
	free(found.path);
	free(cache);
	return usable;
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

/* Frees path.  An id of size 0 takes any file. */
static uint64_t size_in_file(char *path, const struct pd_build_id *id, uint64_t start)
{
	int fd = pd_open_regular(path);

	free(path);
	if (fd < 0)
		return 0;

	struct pd_build_id found = pd_build_id_of_elf(fd);
	Elf *elf =
	    !id->size || pd_build_id_equal(&found, id) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	uint64_t size = elf ? size_in_elf(elf, start) : 0;

	elf_end(elf);
	close(fd);
	return size;
}

uint64_t binary_function_size(const char *path, const char *text, const char *folder,
			      uint64_t start)
{
	struct pd_build_id id = parse_id(text);
	char *cache = folder ? pd_strdup(folder) : pd_build_id_cache();
	uint64_t size = size_in_file(pd_strdup(path), &id, start);

	if (!size && id.size)
		size = size_in_file(pd_build_id_path("", PD_DEBUG_ROOT, &id, ".debug"), &id, start);
	if (!size && id.size)
		size = size_in_file(pd_build_id_path("", cache, &id, "/debug"), &id, start);
	free(cache);
	return size;
}
