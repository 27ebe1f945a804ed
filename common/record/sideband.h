/* The records that explain samples.  Each parser is false if its record is malformed. */
#pragma once

#include "common/record/build_id.h"

struct pd_mmap { /* MMAP or MMAP2 */
	int32_t pid, tid;
	uint64_t start, len, pgoff;
	uint32_t maj, min;	      /* 0 if not given */
	uint64_t ino, ino_generation; /* likewise */
	struct pd_build_id build_id;
	uint32_t prot, flags; /* for MMAP, PROT_EXEC or not, by misc */
	const char *filename; /* lent */
};

struct pd_comm {
	int32_t pid, tid;
	const char *comm; /* lent */
};

struct pd_task { /* FORK or EXIT */
	int32_t pid, ppid, tid, ptid;
	uint64_t time;
};

struct pd_build_id_record { /* BUILD_ID */
	int32_t pid;
	struct pd_build_id build_id;
	const char *path; /* lent */
};

bool pd_parse_mmap(const struct pd_record *rec, struct pd_mmap *mmap);
bool pd_parse_comm(const struct pd_record *rec, struct pd_comm *comm);
bool pd_parse_task(const struct pd_record *rec, struct pd_task *task);
bool pd_parse_build_id_record(const struct pd_record *rec, struct pd_build_id_record *listed);

/* Whether a mapping's name stands for memory with no file behind it, such as "//anon". */
bool pd_mmap_is_anonymous(const struct pd_mmap *mmap);
bool pd_mmap_is_memory(const struct pd_mmap *mmap); /* that, or a memfd */

/* Only the vDSO's place shows whether a program has 32 bits.  False for any other mapping. */
static inline bool pd_mmap_tells_width(const struct pd_mmap *mmap, bool *is_32_bit)
{
	if (strcmp(mmap->filename, "[vdso]") != 0)
		return false;
	*is_32_bit = mmap->start <= UINT32_MAX;
	return true;
}

/* As pd_record_begin(), with all of an MMAP2 but its trailer.  An id takes the inode's place. */
size_t pd_mmap2_begin(struct pd_buffer *b, uint16_t misc, const struct pd_mmap *mmap);

/* Append a BUILD_ID record.  cpumode is PERF_RECORD_MISC_KERNEL or _USER. */
struct pd_record pd_put_build_id_record(struct pd_buffer *b, uint16_t cpumode, const char *path,
					const struct pd_build_id *id);
