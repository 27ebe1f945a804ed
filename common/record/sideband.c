#include "common/record/sideband.h"

#include <sys/mman.h>

static void take_build_id(struct pd_build_id *id, const void *bytes, size_t size)
{
	id->size = size < PD_BUILD_ID_MAX ? (uint8_t)size : PD_BUILD_ID_MAX;
	if (bytes)
		memcpy(id->bytes, bytes, id->size);
}

/*
 * A kernel may leave the bit set from another recorder's event, over a device and an inode.  The
 * major number then stands where the size does, and the rest of the inode where padding should.
 */
static bool holds_build_id(struct pd_cursor c)
{
	static const uint8_t zeros[PD_BUILD_ID_MAX];
	const uint8_t *p = pd_take(&c, 4 + PD_BUILD_ID_MAX, 1);

	return p && p[0] && p[0] <= PD_BUILD_ID_MAX &&
	       (pd_load32(p + 4) > UINT8_MAX ||
		!memcmp(p + 4 + p[0], zeros, PD_BUILD_ID_MAX - p[0]));
}

bool pd_parse_mmap(const struct pd_record *rec, struct pd_mmap *mmap)
{
	struct pd_cursor c = pd_body(rec);

	*mmap = (struct pd_mmap){ .pid = (int32_t)pd_u32(&c) };
	mmap->tid = (int32_t)pd_u32(&c);
	mmap->start = pd_u64(&c);
	mmap->len = pd_u64(&c);
	mmap->pgoff = pd_u64(&c);
	if (rec->type == PERF_RECORD_MMAP) {
		mmap->prot = rec->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC;
	} else {
		if (rec->misc & PERF_RECORD_MISC_MMAP_BUILD_ID && holds_build_id(c)) {
			uint8_t size = pd_u8(&c);

			pd_take(&c, 3, 1);
			take_build_id(&mmap->build_id, pd_take(&c, PD_BUILD_ID_MAX, 1), size);
		} else {
			mmap->maj = pd_u32(&c);
			mmap->min = pd_u32(&c);
			mmap->ino = pd_u64(&c);
			mmap->ino_generation = pd_u64(&c);
		}
		mmap->prot = pd_u32(&c);
		mmap->flags = pd_u32(&c);
	}
	mmap->filename = pd_cstr(&c);
	return !c.overrun;
}

bool pd_parse_comm(const struct pd_record *rec, struct pd_comm *comm)
{
	struct pd_cursor c = pd_body(rec);

	comm->pid = (int32_t)pd_u32(&c);
	comm->tid = (int32_t)pd_u32(&c);
	comm->comm = pd_cstr(&c);
	return !c.overrun;
}

bool pd_parse_task(const struct pd_record *rec, struct pd_task *task)
{
	struct pd_cursor c = pd_body(rec);

	task->pid = (int32_t)pd_u32(&c);
	task->ppid = (int32_t)pd_u32(&c);
	task->tid = (int32_t)pd_u32(&c);
	task->ptid = (int32_t)pd_u32(&c);
	task->time = pd_u64(&c);
	return !c.overrun;
}

bool pd_parse_build_id_record(const struct pd_record *rec, struct pd_build_id_record *listed)
{
	struct pd_cursor c = pd_body(rec);

	*listed = (struct pd_build_id_record){ .pid = (int32_t)pd_u32(&c) };

	const void *bytes = pd_take(&c, PD_BUILD_ID_MAX, 1);
	uint8_t size = pd_u8(&c);

	take_build_id(&listed->build_id, bytes,
		      rec->misc & PD_MISC_BUILD_ID_SIZE ? size : PD_BUILD_ID_MAX);
	if (pd_build_id_equal(&listed->build_id, &(struct pd_build_id){ 0 }))
		listed->build_id.size = 0;
	pd_take(&c, 3, 1);
	listed->path = pd_cstr(&c);
	return !c.overrun;
}

bool pd_mmap_is_anonymous(const struct pd_mmap *mmap)
{
	static const char *const prefixes[] = { "//anon",	  "[heap]", "[stack", "/dev/zero",
						"/anon_hugepage", "/SYSV",  "[anon:" };

	for (size_t n = 0; n < PD_COUNT(prefixes); n++)
		if (mmap->filename[0] && mmap->filename[1] == prefixes[n][1] &&
		    strncmp(mmap->filename, prefixes[n], strlen(prefixes[n])) == 0)
			return true;
	return mmap->flags & MAP_HUGETLB;
}

bool pd_mmap_is_memory(const struct pd_mmap *mmap)
{
	return pd_mmap_is_anonymous(mmap) || strncmp(mmap->filename, "/memfd:", 7) == 0;
}

size_t pd_mmap2_begin(struct pd_buffer *b, uint16_t misc, const struct pd_mmap *mmap)
{
	if (mmap->build_id.size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;

	size_t start = pd_record_begin(b, PERF_RECORD_MMAP2, misc);

	pd_put32(b, (uint32_t)mmap->pid);
	pd_put32(b, (uint32_t)mmap->tid);
	pd_put64(b, mmap->start);
	pd_put64(b, mmap->len);
	pd_put64(b, mmap->pgoff);
	if (mmap->build_id.size) {
		pd_put(b, &mmap->build_id.size, 1);
		pd_put_zeros(b, 3);
		pd_put(b, mmap->build_id.bytes, PD_BUILD_ID_MAX);
	} else {
		pd_put32(b, mmap->maj);
		pd_put32(b, mmap->min);
		pd_put64(b, mmap->ino);
		pd_put64(b, mmap->ino_generation);
	}
	pd_put32(b, mmap->prot);
	pd_put32(b, mmap->flags);
	pd_put_cstr(b, mmap->filename);
	return start;
}

struct pd_record pd_put_build_id_record(struct pd_buffer *b, uint16_t cpumode, const char *path,
					const struct pd_build_id *id)
{
	size_t start = pd_record_begin(b, PD_RECORD_BUILD_ID, cpumode | PD_MISC_BUILD_ID_SIZE);
	size_t length = strnlen(path, PD_RECORD_MAX - 64);

	pd_put32(b, UINT32_MAX); /* the host */
	pd_put(b, id->bytes, PD_BUILD_ID_MAX);
	pd_put(b, &id->size, 1);
	pd_put_zeros(b, 3);
	pd_put(b, path, length);
	pd_put_zeros(b, 8 - (b->size - start) % 8);
	return pd_record_end(b, start);
}
