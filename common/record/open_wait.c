#include "common/record/open_wait.h"

#include <sys/param.h>

enum { CHAIN_MAX = 6000 }; /* leaves room for all else but the dump */

static void put_words(struct pd_buffer *b, const struct pd_items *words, uint64_t most)
{
	pd_put_varint(b, MIN(words->count, most));
	for (uint64_t n = 0; n < MIN(words->count, most); n++)
		pd_put_varint(b, pd_word(words, n));
}

struct pd_record pd_put_open_wait(struct pd_buffer *b, const struct pd_open_wait *wait)
{
	const struct pd_sample *s = &wait->sample;
	size_t start = pd_private_begin(
	    b, &(struct pd_private){ PD_PRIVATE_WAITING, s->time, s->pid, s->tid, .data = { 0 } });

	pd_put_varint(b, s->period);
	if (!s->period)
		return pd_private_end(b, start);
	pd_put_varint(b, wait->certain);
	pd_put_varint(b, wait->lost);
	pd_put_varint(b, wait->misc);
	pd_put_varint(b, (uint32_t)s->cpu);
	pd_put_varint(b, s->ip);
	pd_put_varint(b, s->user_regs.abi);
	put_words(b, &s->user_regs.values, 64);
	put_words(b, &s->callchain, CHAIN_MAX);

	size_t size = MIN(s->stack.count, PD_RECORD_MAX - PD_VARINT_MAX - 8 - (b->size - start));

	pd_put_varint(b, size);
	pd_put(b, s->stack.data, size);
	return pd_private_end(b, start);
}

static uint64_t take_words(struct pd_cursor *c, struct pd_buffer *words)
{
	uint64_t count = pd_varint(c);

	for (uint64_t n = 0; n < count && !c->overrun; n++)
		pd_put64(words, pd_varint(c));
	return count;
}

bool pd_parse_open_wait(struct pd_private priv, const struct perf_event_attr *attr,
			struct pd_open_wait *wait, struct pd_buffer *words)
{
	struct pd_cursor *c = &priv.data;
	struct pd_sample *s = &wait->sample;

	*wait = (struct pd_open_wait){ .sample = {
					   .time = priv.time, .pid = priv.pid, .tid = priv.tid } };
	s->period = pd_varint(c);
	if (!s->period)
		return !c->overrun;
	wait->certain = pd_varint(c);
	wait->lost = pd_varint(c);
	wait->misc = (uint16_t)pd_varint(c);
	s->cpu = (int32_t)pd_varint(c);
	s->ip = pd_varint(c);
	s->user_regs.abi = pd_varint(c);
	words->size = 0;
	pd_extend(words, 0);

	uint64_t registers = take_words(c, words), frames = take_words(c, words);

	s->stack.count = pd_varint(c);
	s->stack.data = pd_take(c, s->stack.count, 1);
	if (c->overrun)
		return false;
	s->user_regs.values = (struct pd_items){ words->data, registers };
	s->callchain = (struct pd_items){ words->data + 8 * registers, frames };
	return s->period <= s->time && wait->lost <= s->time - s->period &&
	       registers ==
		   (s->user_regs.abi ? (unsigned)__builtin_popcountll(attr->sample_regs_user) : 0);
}
