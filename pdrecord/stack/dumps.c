/* Trimming each stack dump to the part that unwinding can use. */
#include "pdrecord/stack/stack.h"

#include <elf.h>

#include "pdrecord/syntax/call_graph.h"

enum { THREAD_ALIGN = 64, THREAD_SELF = 16, THREAD_TID = 720 }; /* in glibc's on x86-64 */
enum { AUXV_TYPES = 64, RANDOM_GAP_MAX = 256 /* the loader may move the vector down a little */ };

enum { TEXT_MIN = 32 };

struct dump {
	const unsigned char *bytes;
	size_t size, word;
	uint64_t sp;
};

static uint64_t word_at(const struct dump *d, size_t at)
{
	return d->word == 8 ? pd_load64(d->bytes + at) : pd_load32(d->bytes + at);
}

/*
 * The first stack has the auxiliary vector, and above that the arguments and the environment.  The
 * vector's AT_RANDOM points to the bytes that follow the vector's own end.
 */
static bool is_random_entry(const struct dump *d, size_t at)
{
	uint64_t random = word_at(d, at + d->word) - d->sp;
	bool has_path = false;

	for (; at + 2 * d->word <= d->size && at < random; at += 2 * d->word) {
		uint64_t type = word_at(d, at);

		if (type == AT_NULL || type >= AUXV_TYPES)
			return type == AT_NULL && has_path && random - at <= RANDOM_GAP_MAX;
		has_path |= type == AT_EXECFN;
	}
	return false;
}

static size_t below_arguments(const struct dump *d)
{
	for (size_t at = -d->sp % d->word; at + 2 * d->word <= d->size; at += d->word)
		if (word_at(d, at) == AT_RANDOM && is_random_entry(d, at))
			return at;
	return d->size;
}

/*
 * Other stacks end with their thread's descriptor, and the dump runs on into any neighbour.  The
 * kernel clears the tid there as the thread exits.
 */
static size_t below_descriptor(const struct dump *d, int32_t tid)
{
	for (size_t at = -d->sp % THREAD_ALIGN; at + THREAD_TID + 4 <= d->size; at += THREAD_ALIGN)
		if (pd_load64(d->bytes + at) == d->sp + at &&
		    pd_load64(d->bytes + at + THREAD_SELF) == d->sp + at &&
		    (pd_load32(d->bytes + at + THREAD_TID) == (uint32_t)tid ||
		     !pd_load32(d->bytes + at + THREAD_TID)))
			return at;
	return d->size;
}

size_t dump_useful_size(const struct perf_event_attr *attr, const struct pd_sample *sample)
{
	struct dump d = { sample->stack.data, (size_t)sample->stack.count,
			  sample->user_regs.abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8,
			  register_value(attr, sample, REGISTER_SP) };
	size_t size = below_descriptor(&d, sample->tid);

	return size < d.size ? size : below_arguments(&d);
}

/*
 * Within execve, the old stack pointer may point into the new stack, which has the environment but
 * no landmark yet.  Unwinding needs no words of text, though the first may be a signed address.
 */
static size_t below_text(const struct pd_sample *sample)
{
	size_t size = (size_t)sample->stack.count, at = size - size % 8;

	if (sample->user_regs.abi != PERF_SAMPLE_REGS_ABI_64 || at < TEXT_MIN)
		return size;
	at -= pd_load64(sample->stack.data + at - 8) ? 0 : 8; /* with which that stack ends */
	while (at && pd_load64(sample->stack.data + at - 8) >> 48)
		at -= 8;
	return size - at < TEXT_MIN ? size : at + 8;
}

void dump_put_trimmed(struct pd_buffer *b, const struct perf_event_attr *attr,
		      const struct pd_record *rec, const struct pd_sample *sample)
{
	if (!sample->stack.data) {
		pd_put(b, rec->data, rec->size);
		return;
	}

	/* The field is a size, that many bytes, and the number in use; or just a size of 0. */
	const unsigned char *field = sample->stack.data - 8;
	size_t room = (size_t)pd_load64(field), used = dump_useful_size(attr, sample);
	const unsigned char *rest = sample->stack.data + (room ? room + 8 : 0);
	size_t start = pd_record_begin(b, rec->type, rec->misc);
	const unsigned char *body = pd_body(rec).pos;

	if (used == sample->stack.count &&
	    (rec->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		used = below_text(sample);
	pd_put(b, body, (size_t)(field - body));
	pd_put64(b, used + -used % 8);
	if (used) {
		pd_put(b, sample->stack.data, used);
		pd_put_zeros(b, -used % 8);
		pd_put64(b, used);
	}
	pd_put(b, rest, (size_t)(rec->data + rec->size - rest));
	pd_record_end(b, start);
}
