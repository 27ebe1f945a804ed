/*
 * A large section of which only the requested pages are in memory.  The rest reads as zeros, and so
 * does the byte after its end.
 *
 * A compressed section is first scanned: it is decompressed once from end to end, which checks it
 * and saves a checkpoint for each block.  A checkpoint of zlib is the inflater's state, and these
 * take a twelfth of the section's size.  Strings are read a few bytes at a time, so they have small
 * blocks, and each is compressed again by itself and kept in memory.  zstd cannot resume in
 * mid-stream, so it also gets such blocks, but only from a second scan, when something is needed
 * that the first did not keep.
 */
#pragma once

#include "pdhist/elf/section.h"

struct lazy_section;

/*
 * NULL if the section should be read whole: it has fewer than `least` bytes, or cannot be streamed.
 * Borrows file, which must not be suspended until the scan has ended.
 */
struct lazy_section *lazy_section_open(struct elf_file *file, Elf_Scn *scn, size_t least);
void lazy_section_free(struct lazy_section *s); /* NULL is allowed */

struct section lazy_section_bytes(const struct lazy_section *s); /* lent */

/*
 * The scan, which may run as a job.  The first function scans far enough to keep those bytes, and
 * its offsets must not decrease.  Both return false if the section is damaged.
 */
bool lazy_section_scan_keep(struct lazy_section *s, size_t offset, size_t size);
bool lazy_section_scan_end(struct lazy_section *s);

/*
 * After the scan: load those bytes, up to the section's end.  False, with one warning, on failure.
 */
bool lazy_section_load(struct lazy_section *s, size_t offset, size_t size);
