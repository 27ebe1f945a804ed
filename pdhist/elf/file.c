#include "pdhist/elf/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdhist/base/resource_errors.h"
#include "pdhist/elf/section.h"

enum { DESCRIPTORS_KEPT = 4096 };

/* The lowest free number is handed out first, so a descriptor says how many are in use. */
bool descriptor_is_spare(int fd)
{
	return fd < DESCRIPTORS_KEPT && fd < getdtablesize() / 2;
}

bool elf_file_open(struct elf_file *file, int fd, const char *path)
{
	struct stat st;

	elf_version(EV_CURRENT);
	*file =
	    (struct elf_file){ .fd = resource_error_checked(fcntl(fd, F_DUPFD_CLOEXEC, 0), path),
			       .path = pd_strdup(path) };
	if (fstat(fd, &st) == 0 && (file->elf = elf_begin(file->fd, ELF_C_READ, NULL)) &&
	    gelf_getehdr(file->elf, &file->header)) {
		file->size = st.st_size;
		file->modified = st.st_mtim;
		file->id = pd_build_id_of_elf(fd);
		return true;
	}
	elf_file_close(file);
	return false;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	if (file->path && file->fd >= 0)
		close(file->fd);
	free(file->path);
	*file = (struct elf_file){ 0 };
}

static bool is_unchanged(const struct elf_file *file)
{
	struct stat st;

	return fstat(file->fd, &st) == 0 && st.st_size == file->size &&
	       st.st_mtim.tv_sec == file->modified.tv_sec &&
	       st.st_mtim.tv_nsec == file->modified.tv_nsec;
}

static void lose(struct elf_file *file, const char *why)
{
	pd_warn("%s: %s while in use, so it gives no more names, lines or callers; "
		"pdinject --cache keeps a copy",
		file->path, why);
	file->lost = true;
}

/*
 * An open descriptor survives a rename, or the exit of the process through which the file was
 * found.  So it is kept if it can be spared.
 */
static void release_descriptor(struct elf_file *file)
{
	if (file->fd >= 0 && (file->lost || !descriptor_is_spare(file->fd))) {
		close(file->fd);
		file->fd = -1;
	}
}

bool elf_file_suspend(struct elf_file *file)
{
	if (!file->elf)
		return true;
	if (!is_unchanged(file))
		lose(file, "overwritten");
	elf_end(file->elf);
	file->elf = NULL;
	release_descriptor(file);
	return !file->lost;
}

bool elf_file_resume(struct elf_file *file)
{
	if (!file->path || file->lost || file->elf)
		return file->elf;

	/* The vDSO has no path, so it is copied from memory again. */
	bool is_vdso32 = strcmp(file->path, PD_VDSO32_NAME) == 0;
	bool remade = file->fd < 0 && (is_vdso32 || strcmp(file->path, "[vdso]") == 0);
	struct stat st;

	if (file->fd < 0)
		file->fd = resource_error_checked(!remade     ? pd_open_regular(file->path)
						  : is_vdso32 ? pd_open_vdso32()
							      : pd_open_vdso(),
						  file->path);
	if (file->fd < 0) {
		lose(file, errno == ENOENT ? "removed" : "made unreadable");
		return false;
	}
	if (remade && fstat(file->fd, &st) == 0)
		file->modified = st.st_mtim;

	/* Check the build-id too, since a new file may have been given the old one's time. */
	struct pd_build_id id = pd_build_id_of_elf(file->fd);

	if (is_unchanged(file) && pd_build_id_equal(&id, &file->id))
		file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	if (!file->elf) {
		lose(file, "overwritten");
		release_descriptor(file);
	}
	return file->elf;
}

bool elf_file_read(struct elf_file *file, uint64_t offset, void *bytes, size_t size)
{
	bool was_suspended = file->path && file->fd < 0;

	if (!file->path || file->lost || offset > INT64_MAX ||
	    (was_suspended && !elf_file_resume(file)))
		return false;

	bool whole = pread(file->fd, bytes, size, (off_t)offset) == (ssize_t)size;

	if (was_suspended)
		elf_file_suspend(file);
	else if (!is_unchanged(file))
		lose(file, "overwritten");
	return whole && !file->lost;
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
	    (shdr.sh_flags & SHF_COMPRESSED && !section_expand(scn)))
		return NULL;

	Elf_Data *data = elf_getdata(scn, NULL);

	return data && data->d_buf ? data : NULL;
}

Elf_Data *elf_file_chunk(const struct elf_file *file, uint64_t offset, uint64_t size, Elf_Type type)
{
	if (offset > (uint64_t)file->size || size > (uint64_t)file->size - offset)
		return NULL;
	return elf_getdata_rawchunk(file->elf, (int64_t)offset, (size_t)size, type);
}

uint64_t elf_file_load(const struct elf_file *file, const unsigned char *bytes, size_t size)
{
	bool big = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	uint64_t value = 0;

	for (size_t n = 0; n < size; n++)
		value = value << 8 | bytes[big ? n : size - 1 - n];
	return value;
}
