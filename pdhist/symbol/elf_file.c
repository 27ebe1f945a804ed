#include "pdhist/symbol/elf_file.h"

#include <stdlib.h>

bool elf_file_open(struct elf_file *file, int fd, const char *path)
{
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL) };
	if (file->elf && gelf_getehdr(file->elf, &file->header) &&
	    elf_cntl(file->elf, ELF_C_FDREAD) == 0) {
		file->path = pd_strdup(path);
		return true;
	}
	elf_file_close(file);
	return false;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->path);
	*file = (struct elf_file){ 0 };
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *shdr)
{
	GElf_Shdr unused;
	size_t names;

	shdr = shdr ? shdr : &unused;
	if (!file->elf || elf_getshdrstrndx(file->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		const char *found =
		    gelf_getshdr(scn, shdr) ? elf_strptr(file->elf, names, shdr->sh_name) : NULL;

		if (found && strcmp(found, name) == 0)
			return scn;
	}
	return NULL;
}

Elf_Data *elf_section_data(Elf_Scn *scn)
{
	GElf_Shdr shdr;

	if (!scn || !gelf_getshdr(scn, &shdr) ||
	    (shdr.sh_flags & SHF_COMPRESSED && elf_compress(scn, 0, 0) < 0))
		return NULL;

	Elf_Data *data = elf_getdata(scn, NULL);

	return data && data->d_buf ? data : NULL;
}

uint64_t elf_file_load(const struct elf_file *file, const unsigned char *bytes, size_t size)
{
	bool big = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	uint64_t value = 0;

	for (size_t n = 0; n < size; n++)
		value = value << 8 | bytes[big ? n : size - 1 - n];
	return value;
}
