#include "pdhist/elf/lazy_section.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd.h>

#include "common/base/memory.h"
#include "common/base/message.h"

enum {
	PAGE = 4096,
	INPUT_SIZE = 128 << 10,
	BLOCK_RESUMED = 1 << 20,
	BLOCK_RECOMPRESSED = 32 << 10,
};

/* A position in the section's compressed bytes, and the decompressor's state there. */
struct stream {
	uint64_t at, end;
	struct inflater *zlib;
	ZSTD_DCtx *zstd;
	unsigned char *input;
	struct stream_buffers buffers;
	enum stream_state state;
};

/* How to get a block again: by resuming the inflater at an offset, or from a recompressed copy. */
struct checkpoint {
	struct inflater *zlib;
	uint64_t at;
	void *compressed;
	size_t compressed_size;
};

struct lazy_section {
	struct elf_file *file;
	struct section_layout layout;
	struct section bytes;
	bool *present; /* for each page */
	enum checkpoint_kind {
		CHECKPOINTS_NONE,
		CHECKPOINTS_RESUMED,
		CHECKPOINTS_RECOMPRESSED
	} checkpoint_kind;
	size_t block_size; /* 0 if the section is not compressed */
	size_t scanned;	   /* how many bytes the scan has passed */
	struct stream scan;
	ZSTD_CCtx *compressor;
	unsigned char *last_block; /* the block that the scan has just passed */
	PD_ARRAY(struct checkpoint) checkpoints;
	bool failed;
};

static bool read_file(const struct lazy_section *s, uint64_t at, unsigned char *bytes, size_t size)
{
	for (ssize_t got; size; at += (size_t)got, bytes += got, size -= (size_t)got)
		if ((got = pread(s->file->fd, bytes, size, (off_t)at)) <= 0)
			return false;
	return true;
}

static enum stream_state zstd_step(ZSTD_DCtx *zstd, struct stream_buffers *f)
{
	ZSTD_inBuffer in = { f->in, f->in_left, 0 };
	ZSTD_outBuffer out = { f->out, f->out_left, 0 };
	size_t more = ZSTD_decompressStream(zstd, &out, &in);

	*f = (struct stream_buffers){ f->in + in.pos, f->out + out.pos, in.size - in.pos,
				      out.size - out.pos };
	return ZSTD_isError(more) ? STREAM_DAMAGED : more ? STREAM_CONTINUES : STREAM_ENDED;
}

/* Decompress size bytes; false if there are fewer.  zstd data may have several frames. */
static bool stream_read(const struct lazy_section *s, struct stream *t, unsigned char *out,
			size_t size)
{
	struct stream_buffers *f = &t->buffers;

	t->input = t->input ? t->input : pd_resize(NULL, INPUT_SIZE, 1);
	f->out = out;
	for (f->out_left = size; f->out_left && t->state != STREAM_DAMAGED;) {
		if (!f->in_left) {
			f->in = t->input;
			f->in_left = (size_t)MIN(t->end - t->at, INPUT_SIZE);
			if (!read_file(s, t->at, f->in, f->in_left))
				return false;
			t->at += f->in_left;
		}

		size_t left = f->in_left + f->out_left;
		enum stream_state state =
		    t->zlib ? inflater_step(t->zlib, f) : zstd_step(t->zstd, f);

		if (state != STREAM_DAMAGED && f->in_left + f->out_left == left)
			return false;
		t->state = state;
	}
	return t->state != STREAM_DAMAGED;
}

static void stream_close(struct stream *t)
{
	inflater_free(t->zlib);
	ZSTD_freeDCtx(t->zstd);
	free(t->input);
	*t = (struct stream){ 0 };
}

/* False if the section cannot be streamed. */
static bool begin_scan(struct lazy_section *s, enum checkpoint_kind checkpoint_kind)
{
	s->scan = (struct stream){ s->layout.offset, .end = s->layout.offset + s->layout.stored };
	if (s->layout.compression == COMPRESSION_ZSTD)
		s->scan.zstd = ZSTD_createDCtx();
	else
		s->scan.zlib = inflater_new();
	if (s->scan.zstd) /* accept any window, as ZSTD_decompress() does */
		ZSTD_DCtx_setParameter(s->scan.zstd, ZSTD_d_windowLogMax,
				       ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
	s->checkpoint_kind = checkpoint_kind;
	s->scanned = 0;
	s->block_size =
	    checkpoint_kind == CHECKPOINTS_RECOMPRESSED ? BLOCK_RECOMPRESSED : BLOCK_RESUMED;
	s->compressor = checkpoint_kind == CHECKPOINTS_RECOMPRESSED ? ZSTD_createCCtx() : NULL;
	s->last_block = pd_resize(s->last_block, s->block_size, 1);
	return (s->scan.zlib || s->scan.zstd) &&
	       (s->compressor || checkpoint_kind != CHECKPOINTS_RECOMPRESSED);
}

struct lazy_section *lazy_section_open(struct elf_file *file, Elf_Scn *scn, size_t least)
{
	struct section_layout layout;
	GElf_Shdr shdr;

	if (!gelf_getshdr(scn, &shdr) || !section_get_layout(file, scn, &layout) ||
	    layout.size < least)
		return NULL;

	struct lazy_section *s = pd_alloc(1, sizeof(*s));
	void *room = mmap(NULL, layout.size + 1, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	enum checkpoint_kind checkpoint_kind =
	    shdr.sh_flags & SHF_STRINGS		     ? CHECKPOINTS_RECOMPRESSED
	    : layout.compression == COMPRESSION_ZLIB ? CHECKPOINTS_RESUMED
						     : CHECKPOINTS_NONE;

	s->file = file;
	s->layout = layout;
	if (room != MAP_FAILED)
		s->bytes = (struct section){ room, layout.size };
	if (!s->bytes.data ||
	    (layout.compression != COMPRESSION_NONE && !begin_scan(s, checkpoint_kind))) {
		lazy_section_free(s);
		return NULL;
	}
	madvise(room, layout.size, MADV_NOHUGEPAGE); /* or one byte could cost 2 MB */
	s->present = pd_alloc(howmany(layout.size, PAGE), sizeof(*s->present));
	return s;
}

void lazy_section_free(struct lazy_section *s)
{
	if (!s)
		return;
	for (size_t n = 0; n < s->checkpoints.count; n++) {
		inflater_free(s->checkpoints.items[n].zlib);
		free(s->checkpoints.items[n].compressed);
	}
	if (s->bytes.data)
		munmap(s->bytes.data, s->bytes.size + 1);
	stream_close(&s->scan);
	ZSTD_freeCCtx(s->compressor);
	free(s->checkpoints.items);
	free(s->last_block);
	free(s->present);
	free(s);
}

struct section lazy_section_bytes(const struct lazy_section *s)
{
	return s->bytes;
}

/* Set [*from, *to) to the first run of missing pages in [*from, end), and mark them as present. */
static bool claim_gap(struct lazy_section *s, size_t *from, size_t *to, size_t end)
{
	size_t page = *from / PAGE, pages = *from < end ? howmany(end, PAGE) : 0;

	while (page < pages && s->present[page])
		page++;
	for (*from = page * PAGE; page < pages && !s->present[page]; page++)
		s->present[page] = true;
	*to = MIN(page * PAGE, s->bytes.size);
	return *from < *to;
}

static size_t end_of(const struct lazy_section *s, size_t offset, size_t size)
{
	return offset < s->bytes.size ? offset + MIN(size, s->bytes.size - offset) : 0;
}

static bool save_recompressed(struct lazy_section *s, size_t size)
{
	unsigned char compressed[ZSTD_COMPRESSBOUND((size_t)BLOCK_RECOMPRESSED)];

	size = ZSTD_compressCCtx(s->compressor, compressed, sizeof(compressed), s->last_block, size,
				 -1);
	if (ZSTD_isError(size))
		return false;
	*PD_PUSH(s->checkpoints) =
	    (struct checkpoint){ .compressed = memcpy(pd_resize(NULL, size, 1), compressed, size),
				 .compressed_size = size };
	return true;
}

static bool scan_block(struct lazy_section *s)
{
	size_t size = MIN(s->block_size, s->bytes.size - s->scanned);

	if (s->checkpoint_kind == CHECKPOINTS_RESUMED)
		*PD_PUSH(s->checkpoints) =
		    (struct checkpoint){ .zlib = inflater_copy(s->scan.zlib),
					 .at = s->scan.at - s->scan.buffers.in_left };
	s->scanned += size;
	return stream_read(s, &s->scan, s->last_block, size) &&
	       (s->checkpoint_kind != CHECKPOINTS_RECOMPRESSED || save_recompressed(s, size));
}

static bool scan_to(struct lazy_section *s, size_t end)
{
	while (!s->failed && s->scanned < end)
		s->failed = !scan_block(s);
	return !s->failed;
}

bool lazy_section_scan_keep(struct lazy_section *s, size_t offset, size_t size)
{
	for (size_t from = offset, to; claim_gap(s, &from, &to, end_of(s, offset, size));
	     from = to) {
		if (!s->block_size)
			s->failed |=
			    !read_file(s, s->layout.offset + from, s->bytes.data + from, to - from);
		for (; s->block_size && from < to && scan_to(s, from + 1); from += PAGE)
			memcpy(s->bytes.data + from, s->last_block + from % s->block_size,
			       MIN(to - from, PAGE));
	}
	return !s->failed;
}

bool lazy_section_scan_end(struct lazy_section *s)
{
	unsigned char excess;

	if (s->block_size && scan_to(s, s->bytes.size))
		s->failed = stream_read(s, &s->scan, &excess, 1) || s->scan.state != STREAM_ENDED;
	stream_close(&s->scan);
	return !s->failed;
}

/* A job that restores a range within one block. */
struct restore_job {
	struct job job;
	const struct lazy_section *section;
	size_t from, to;
	bool ok;
};

static void restore(void *context)
{
	struct restore_job *p = context;
	const struct lazy_section *s = p->section;
	const struct checkpoint *checkpoint = &s->checkpoints.items[p->from / s->block_size];
	size_t skip = p->from % s->block_size, size = p->to - p->from;
	unsigned char *scratch = pd_resize(NULL, s->block_size, 1);

	if (checkpoint->zlib) {
		struct stream t = { checkpoint->at, s->layout.offset + s->layout.stored,
				    .zlib = inflater_copy(checkpoint->zlib) };

		p->ok = stream_read(s, &t, scratch, skip + size);
		stream_close(&t);
	} else {
		p->ok = !ZSTD_isError(ZSTD_decompress(
		    scratch, s->block_size, checkpoint->compressed, checkpoint->compressed_size));
	}
	if (p->ok)
		memcpy(s->bytes.data + p->from, scratch + skip, size);
	free(scratch);
}

static bool restore_all(const struct lazy_section *s, size_t from, size_t to)
{
	size_t first = from / s->block_size, count = howmany(to, s->block_size) - first;
	struct restore_job *jobs = pd_alloc(count, sizeof(*jobs));
	bool ok = true;

	for (size_t n = 0; n < count; n++) {
		jobs[n] = (struct restore_job){ .section = s,
						.from = MAX(from, (first + n) * s->block_size),
						.to = MIN(to, (first + n + 1) * s->block_size) };
		if (n)
			job_start(&jobs[n].job, restore, &jobs[n]);
	}
	restore(&jobs[0]);
	for (size_t n = count; n--;) { /* the workers start at the front */
		job_finish(&jobs[n].job);
		ok &= jobs[n].ok;
	}
	free(jobs);
	return ok;
}

static bool fill_from_file(struct lazy_section *s, size_t from, size_t to)
{
	if (!s->block_size)
		return read_file(s, s->layout.offset + from, s->bytes.data + from, to - from);
	if (s->checkpoint_kind == CHECKPOINTS_NONE &&
	    !(begin_scan(s, CHECKPOINTS_RECOMPRESSED) && lazy_section_scan_end(s)))
		return false;
	return restore_all(s, from, to);
}

static bool fill(struct lazy_section *s, size_t from, size_t to)
{
	if (s->checkpoint_kind == CHECKPOINTS_RECOMPRESSED)
		return restore_all(s, from, to);

	bool ok = elf_file_resume(s->file) && fill_from_file(s, from, to);

	return elf_file_suspend(s->file) && ok;
}

bool lazy_section_load(struct lazy_section *s, size_t offset, size_t size)
{
	size_t end = end_of(s, offset, size);

	for (size_t from = offset, to; claim_gap(s, &from, &to, end); from = to) {
		if (!s->failed && fill(s, from, to))
			continue;
		if (!s->failed && !s->file->lost)
			pd_warn("%s: cannot be read again, so lines or inlined frames are missing",
				s->file->path);
		s->failed = true;
		memset(s->present + from / PAGE, false, howmany(to - from, PAGE));
		return false;
	}
	return true;
}
