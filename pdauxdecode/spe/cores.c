/*
 * AUXTRACE_INFO has two forms.  The first is two words: the event's type, and whether each CPU has
 * a buffer.  The second has a header, and then a block for each CPU:
 *
 *	version (2), the header's size in words, the event's type, the number of blocks
 *	a magic number, the CPU, the number of words that follow: MIDR, the type of its SPE, ...
 */
#include <inttypes.h>
#include <stdlib.h>

#include "pdauxdecode/spe/spe.h"

enum { WORD = 8, FIRST_FORM_WORDS = 2, VERSION = 2, HEADER_WORDS = 4 };

#define BLOCK_MAGIC UINT64_C(0x1010101010101010)
#define NO_SPE UINT64_MAX

static int compare_cores(const void *a, const void *b)
{
	return PD_COMPARE(((const struct core *)a)->cpu, ((const struct core *)b)->cpu);
}

static bool take_block(struct cores *cores, struct pd_cursor *c)
{
	uint64_t magic = pd_u64(c), cpu = pd_u64(c), count = pd_u64(c);
	struct pd_cursor words = *c;

	if (!pd_take(c, count, WORD) || c->overrun || magic != BLOCK_MAGIC)
		return false;
	words.end = c->pos;

	struct core core = { cpu, pd_u64(&words) };

	if (pd_u64(&words) != NO_SPE)
		*PD_PUSH(cores->all) = core;
	return true;
}

bool cores_parse(struct cores *cores, struct pd_reader *in, struct pd_cursor info, uint64_t offset)
{
	if (pd_left(&info) / WORD <= FIRST_FORM_WORDS) {
		cores->type = pd_u64(&info);
		return true;
	}

	uint64_t version = pd_u64(&info), size = pd_u64(&info);

	cores->type = pd_u64(&info);

	uint64_t count = pd_u64(&info);

	if (version != VERSION) {
		pd_reader_damage(in, offset,
				 "the Arm SPE data stays undecoded: its header has version %" PRIu64
				 ", and the last that is known is %d",
				 version, VERSION);
		return false;
	}

	bool ok =
	    size >= HEADER_WORDS && pd_take(&info, size - HEADER_WORDS, WORD) && !info.overrun;

	for (; ok && count; count--)
		ok = take_block(cores, &info);
	if (!ok)
		pd_reader_damage(in, offset,
				 "the Arm SPE data stays undecoded: its list of CPUs is malformed");
	else if (cores->all.count)
		qsort(cores->all.items, cores->all.count, sizeof(struct core), compare_cores);
	return ok;
}

/* The designs for which perf 7.3 also reads the numbers in that way. */
static bool is_like_neoverse(uint64_t midr)
{
	enum { ARM = 0x41, NVIDIA = 0x4e };
	static const struct {
		uint16_t maker, part;
	} designs[] = {
		{ ARM, 0xd0c },	   /* Neoverse N1 */
		{ ARM, 0xd49 },	   /* Neoverse N2 */
		{ ARM, 0xd40 },	   /* Neoverse V1 */
		{ ARM, 0xd4f },	   /* Neoverse V2 */
		{ ARM, 0xd84 },	   /* Neoverse V3 */
		{ ARM, 0xd4b },	   /* Cortex-A78C */
		{ ARM, 0xd4d },	   /* Cortex-A715 */
		{ ARM, 0xd81 },	   /* Cortex-A720 */
		{ ARM, 0xd89 },	   /* Cortex-A720AE */
		{ ARM, 0xd87 },	   /* Cortex-A725 */
		{ ARM, 0xd44 },	   /* Cortex-X1 */
		{ ARM, 0xd4c },	   /* Cortex-X1C */
		{ ARM, 0xd4e },	   /* Cortex-X3 */
		{ ARM, 0xd82 },	   /* Cortex-X4 */
		{ ARM, 0xd85 },	   /* Cortex-X925 */
		{ NVIDIA, 0x010 }, /* Olympus */
	};

	for (size_t n = 0; n < PD_COUNT(designs); n++)
		if (designs[n].maker == (midr >> 24 & 0xff) &&
		    designs[n].part == (midr >> 4 & 0xfff))
			return true;
	return false;
}

bool cores_like_neoverse(const struct cores *cores, const struct pd_meta *meta, int32_t cpu)
{
	if (!cores->all.count) /* the CPUID feature is one core's MIDR */
		return is_like_neoverse(
		    strtoull(pd_feature_text(meta, PD_FEATURE_CPUID), NULL, 16));

	const struct core *own = bsearch(&(struct core){ .cpu = (uint64_t)cpu }, cores->all.items,
					 cores->all.count, sizeof(*own), compare_cores);

	if (own)
		return is_like_neoverse(own->midr);
	for (size_t n = 0; n < cores->all.count; n++)
		if (!is_like_neoverse(cores->all.items[n].midr))
			return false;
	return true;
}
