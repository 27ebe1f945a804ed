/* Play the kernel to pdrecord's rings, in memory.  Exits 1 if a byte is lost or out of place. */
#include <stdlib.h>

#include "common/message.h"
#include "common/record.h"
#include "pdrecord/ring.h"

enum { RING_SIZE = 256, ROUNDS = 4000, QUEUE = 3, CPU = 5 };

/* Write bytes that differ with their place in the stream, and note them in sent. */
static void produce(unsigned char *data, __u64 *head, size_t size, struct pd_buffer *sent)
{
	for (sent->size = 0; size; size--, ++*head) {
		unsigned char byte = (unsigned char)(*head % 251);

		data[*head % RING_SIZE] = byte;
		pd_put(sent, &byte, 1);
	}
}

static void expect(bool holds, const char *what, uint64_t head)
{
	if (!holds)
		pd_fail("%s, with the head at %ju", what, (uintmax_t)head);
}

static void check_aux(const struct pd_buffer *got, const struct pd_buffer *sent, uint64_t head)
{
	struct pd_record rec = pd_record_at(got->data);
	struct pd_cursor c = pd_body(&rec);
	uint64_t size = pd_u64(&c), offset = pd_u64(&c);

	pd_u64(&c);
	expect(rec.type == PD_RECORD_AUXTRACE && pd_u32(&c) == QUEUE && pd_u32(&c) == UINT32_MAX &&
		   pd_u32(&c) == CPU,
	       "wrong header", head);
	expect(offset == head - sent->size, "wrong offset", head);
	expect(size == (sent->size + 7) / 8 * 8 && got->size == rec.size + size, "wrong size",
	       head);
	expect(memcmp(got->data + rec.size, sent->data, sent->size) == 0, "wrong AUX data", head);
}

static void run(uint64_t start)
{
	struct perf_event_mmap_page control = {
		.data_head = start, .data_tail = start, .aux_head = start, .aux_tail = start
	};
	unsigned char data[RING_SIZE], aux[RING_SIZE];
	struct ring ring = { &control, data, aux, RING_SIZE, RING_SIZE };
	struct pd_buffer sent = { 0 }, got = { 0 };

	for (size_t n = 0; n < ROUNDS; n++) { /* every size, from empty to full */
		produce(data, &control.data_head, n % (RING_SIZE / 8 + 1) * 8 * (n % 5 != 0),
			&sent);
		got.size = 0;
		ring_read(&ring, &got);
		expect(got.size == sent.size &&
			   (!got.size || !memcmp(got.data, sent.data, got.size)),
		       "wrong records", control.data_head);
		expect(control.data_tail == control.data_head, "no room given", control.data_head);

		produce(aux, &control.aux_head, n % (RING_SIZE + 1), &sent);
		got.size = 0;
		ring_read_aux(&ring, QUEUE, CPU, &got);
		expect(!got.size == !sent.size, "wrong number of records", control.aux_head);
		if (got.size && sent.size)
			check_aux(&got, &sent, control.aux_head);
		expect(control.aux_tail == control.aux_head, "no AUX room given", control.aux_head);
	}
	free(sent.data);
	free(got.data);
}

int main(void)
{
	run(0);
	run((UINT64_C(1) << 32) - 4096);
	run(UINT64_MAX - 4095);
	return EXIT_SUCCESS;
}
