#include "pdrecord/describe/image.h"

#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/binary/elf_id.h"
#include "pdrecord/system/proc.h"

static uint64_t page_of(uint64_t address)
{
	return address - address % (uint64_t)getpagesize();
}

/* file has all that its mappings share.  bias is added to the addresses in it. */
static void add_code(struct image *image, Elf *elf, struct pd_mmap file, uint64_t bias)
{
	GElf_Phdr phdr;

	file.filename = image->path = pd_strdup(file.filename);
	file.prot = PROT_READ | PROT_EXEC;
	file.flags = MAP_PRIVATE;
	for (int n = 0; gelf_getphdr(elf, n, &phdr); n++) {
		if (phdr.p_type != PT_LOAD || !(phdr.p_flags & PF_X) || !phdr.p_filesz)
			continue;
		file.start = bias + page_of(phdr.p_vaddr);
		file.len = page_of(phdr.p_vaddr + phdr.p_filesz - 1) + (uint64_t)getpagesize() -
			   page_of(phdr.p_vaddr);
		file.pgoff = page_of(phdr.p_offset);
		*PD_PUSH(image->code) = file;
	}
}

static Elf *begin_elf(int fd)
{
	elf_version(EV_CURRENT);
	return elf_begin(fd, ELF_C_READ, NULL);
}

static void end_elf(Elf *elf, int fd)
{
	elf_end(elf);
	if (fd >= 0)
		close(fd);
}

/* Where the kernel put the program's entry point, or 0.  The words are as wide as the program's. */
static uint64_t entry_of(int tid, bool wide)
{
	char vector[1024];
	size_t size = proc_read(tid, 0, "auxv", vector, sizeof(vector));

	for (struct pd_cursor c = pd_cursor_of(vector, size); !c.overrun;) {
		uint64_t type = wide ? pd_u64(&c) : pd_u32(&c),
			 value = wide ? pd_u64(&c) : pd_u32(&c);

		if (type == AT_ENTRY)
			return value;
	}
	return 0;
}

void image_of_program(struct image *image, int pid, int tid)
{
	char *link = pd_format("/proc/%d/exe", tid), path[PATH_MAX] = "";
	int fd = readlink(link, path, sizeof(path) - 1) > 0 ? pd_open_regular(link) : -1;
	Elf *elf = begin_elf(fd);
	GElf_Ehdr header;
	struct stat st;
	uint64_t entry;

	if (gelf_getehdr(elf, &header) && fstat(fd, &st) == 0 &&
	    (entry = entry_of(tid, header.e_ident[EI_CLASS] == ELFCLASS64)))
		add_code(image, elf,
			 (struct pd_mmap){ .pid = pid,
					   .tid = pid,
					   .maj = major(st.st_dev),
					   .min = minor(st.st_dev),
					   .ino = st.st_ino,
					   .build_id = pd_build_id_of_elf(fd),
					   .filename = path },
			 entry - header.e_entry);
	end_elf(elf, fd);
	free(link);
}

void image_of_library(struct image *image, int fd, const struct pd_mmap *data)
{
	Elf *elf = begin_elf(fd);
	GElf_Phdr phdr, last = { 0 };
	struct pd_mmap file = *data;

	for (int n = 0; gelf_getphdr(elf, n, &phdr); n++)
		if (phdr.p_type == PT_LOAD && phdr.p_filesz)
			last = phdr;
	if (last.p_flags & PF_W && data->pgoff >= page_of(last.p_offset) &&
	    data->pgoff < last.p_offset + last.p_filesz) {
		file.build_id = pd_build_id_of_elf(fd);
		add_code(image, elf, file,
			 data->start - data->pgoff - (last.p_vaddr - last.p_offset));
	}
	end_elf(elf, fd);
}

void image_free(struct image *image)
{
	free(image->path);
	free(image->code.items);
	*image = (struct image){ 0 };
}
