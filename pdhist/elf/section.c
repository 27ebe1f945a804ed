#include "pdhist/elf/section.h"

#include <endian.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "common/record/cursor.h"

enum {
	COMPRESS_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
	RATIO_MAX = 4096,  /* a header that claims a higher ratio is damaged */
	WORTH_A_JOB = 64 << 10,
};

/* NULL if a size that a file claims is too much for this machine. */
static void *allocate(size_t size)
{
	void *data = malloc(size);

	return data ? pd_resize(data, size, 1) : NULL; /* which puts it on huge pages */
}

static struct section decompressed(enum compression compression, struct section in, size_t size)
{
	unsigned char *out = allocate(size);

	if (out &&
	    decompress_all(compression, (struct stream_buffers){ in.data, out, in.size, size }))
		return (struct section){ out, size };
	free(out);
	return (struct section){ 0 };
}

/* The size of the compression header, which only a file of the 64-bit class pads. */
static size_t header_size(Elf_Scn *scn)
{
	return elf64_getshdr(scn) ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
}

static struct section expand_zstd(Elf_Scn *scn)
{
	const Elf_Data *data = elf_getdata(scn, NULL);
	size_t skip = header_size(scn);
	GElf_Chdr chdr;

	if (!gelf_getchdr(scn, &chdr) || chdr.ch_type != COMPRESS_ZSTD || !data ||
	    data->d_size <= skip || !chdr.ch_size || chdr.ch_size / RATIO_MAX > data->d_size)
		return (struct section){ 0 };

	struct section stored = { (unsigned char *)data->d_buf + skip, data->d_size - skip };

	return decompressed(COMPRESSION_ZSTD, stored, (size_t)chdr.ch_size);
}

/*
 * libelf owns, converts and frees only what it has decompressed itself, and before 0.189 it knows
 * only zlib.  So zstd content is handed to it as an uncompressed zlib stream.
 */
bool section_expand(Elf_Scn *scn)
{
	if (elf_compress(scn, 0, 0) >= 0)
		return true;

	struct section plain = expand_zstd(scn);

	if (!plain.data)
		return false;

	Elf_Data *data = elf_getdata(scn, NULL), original = *data;
	struct pd_buffer stored = { 0 };
	uLongf size = compressBound(plain.size);

	pd_put32(&stored, ELFCOMPRESS_ZLIB);
	pd_put(&stored, (const char *)data->d_buf + 4, header_size(scn) - 4);
	compress2(pd_extend(&stored, size), &size, plain.data, plain.size, Z_NO_COMPRESSION);
	free(plain.data);
	data->d_buf = stored.data;
	data->d_size = header_size(scn) + size;

	bool ok = elf_compress(scn, 0, 0) >= 0;

	if (data->d_buf == stored.data)
		*data = original;
	free(stored.data);
	return ok;
}

struct section section_read_plain(const struct elf_file *file, const GElf_Shdr *shdr)
{
	uint64_t limit = (uint64_t)file->size;

	if (!shdr->sh_size || shdr->sh_offset > limit || shdr->sh_size > limit - shdr->sh_offset)
		return (struct section){ 0 };

	struct section s = { allocate((size_t)shdr->sh_size), (size_t)shdr->sh_size };

	for (size_t at = 0; s.data && at < s.size;) {
		ssize_t got =
		    pread(file->fd, s.data + at, s.size - at, (off_t)(shdr->sh_offset + at));

		if (got <= 0) {
			free(s.data);
			s.data = NULL;
		}
		at += (size_t)got;
	}
	return s.data ? s : (struct section){ 0 };
}

/* Read the first bytes of a compressed section, and leave them out of its layout. */
static bool take_header(const struct elf_file *file, struct section_layout *layout, void *header,
			size_t size)
{
	if (layout->stored <= size ||
	    pread(file->fd, header, size, (off_t)layout->offset) != (ssize_t)size)
		return false;
	layout->offset += size;
	layout->stored -= size;
	return true;
}

/* An Elf32_Chdr or Elf64_Chdr has the type in its first word, and the size in its second. */
static bool read_chdr(const struct elf_file *file, struct section_layout *layout, uint64_t *size)
{
	bool wide = file->header.e_ident[EI_CLASS] == ELFCLASS64;
	size_t length = wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr), word = wide ? 8 : 4;
	unsigned char chdr[sizeof(Elf64_Chdr)];

	if (!take_header(file, layout, chdr, length))
		return false;

	uint64_t type = elf_file_load(file, chdr, 4);

	layout->compression = type == COMPRESS_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB;
	*size = elf_file_load(file, chdr + word, word);
	return type == ELFCOMPRESS_ZLIB || type == COMPRESS_ZSTD;
}

/* A section of the older kind, named .zdebug, begins with "ZLIB" and a big-endian size. */
static bool read_gnu_header(const struct elf_file *file, struct section_layout *layout,
			    uint64_t *size)
{
	unsigned char header[12];

	if (!take_header(file, layout, header, sizeof(header)) || memcmp(header, "ZLIB", 4) != 0)
		return false;
	layout->compression = COMPRESSION_ZLIB;
	*size = be64toh(pd_load64(header + 4));
	return true;
}

bool section_get_layout(const struct elf_file *file, Elf_Scn *scn, struct section_layout *layout)
{
	uint64_t limit = (uint64_t)file->size;
	GElf_Shdr shdr;
	size_t names;

	if (!gelf_getshdr(scn, &shdr) || shdr.sh_type == SHT_NOBITS || shdr.sh_offset > limit ||
	    shdr.sh_size > limit - shdr.sh_offset || elf_getshdrstrndx(file->elf, &names) != 0)
		return false;

	const char *name = elf_strptr(file->elf, names, shdr.sh_name);
	bool is_gnu = name && strncmp(name, ".zdebug", 7) == 0;
	uint64_t size = shdr.sh_size;

	*layout = (struct section_layout){ .offset = shdr.sh_offset, .stored = size };
	if (is_gnu && !read_gnu_header(file, layout, &size))
		return false;
	if (!is_gnu && shdr.sh_flags & SHF_COMPRESSED && !read_chdr(file, layout, &size))
		return false;
	layout->size = (size_t)size;
	return size && size / RATIO_MAX <= shdr.sh_size && size <= SIZE_MAX / 2;
}

static struct section read_content(const struct elf_file *file, const struct section_layout *layout)
{
	struct section stored = section_read_plain(
	    file, &(GElf_Shdr){ .sh_offset = layout->offset, .sh_size = layout->stored });

	if (!stored.data || layout->compression == COMPRESSION_NONE)
		return stored;

	struct section plain = decompressed(layout->compression, stored, layout->size);

	free(stored.data);
	return plain;
}

struct section section_read(const struct elf_file *file, Elf_Scn *scn)
{
	struct section_layout layout;

	return section_get_layout(file, scn, &layout) ? read_content(file, &layout)
						      : (struct section){ 0 };
}

static void run_reader(void *context)
{
	struct section_reader *r = context;

	r->result = read_content(r->file, &r->layout);
}

void section_begin(struct section_reader *reader, const struct elf_file *file, Elf_Scn *scn)
{
	*reader = (struct section_reader){ .file = file };
	if (!section_get_layout(file, scn, &reader->layout))
		return;
	if (reader->layout.stored < WORTH_A_JOB)
		run_reader(reader);
	else
		job_start(&reader->job, run_reader, reader);
}

struct section section_end(struct section_reader *reader)
{
	job_finish(&reader->job);
	return reader->result;
}
