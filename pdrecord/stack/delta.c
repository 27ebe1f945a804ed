/* Writing a deep stack as the pages that have changed since the thread's last one. */
#include "pdrecord/stack/stack.h"

#include <sys/param.h>

#include "common/record/deep_stack.h"

/* The size up to which a record can take one more page. */
enum { ROOM = PD_RECORD_MAX - DEEP_PAGE - 8 * PD_VARINT_MAX };

/* A walk over the parts of a deep stack that each lie within one page. */
struct pages {
	const struct deep_stack *deep;
	size_t range, offset;
	struct pd_deep_run page; /* its size is 0 at the end */
};

static void pages_next(struct pages *p)
{
	const struct deep_range *ranges = p->deep->ranges.items;
	uint64_t address = p->page.address + p->page.size;

	p->offset += (size_t)p->page.size;
	p->range += p->page.size && address == ranges[p->range].end;
	p->page = (struct pd_deep_run){ 0 };
	if (p->range == p->deep->ranges.count)
		return;
	address = MAX(address, ranges[p->range].start);
	p->page = (struct pd_deep_run){
		address, MIN(ranges[p->range].end - address, DEEP_PAGE - address % DEEP_PAGE),
		.bytes = p->deep->bytes.data + p->offset
	};
}

/* Ask by rising address. */
static bool pages_have(struct pages *p, struct pd_deep_run page)
{
	while (p->page.size && p->page.address < page.address)
		pages_next(p);
	return p->page.address == page.address && p->page.size == page.size &&
	       memcmp(p->page.bytes, page.bytes, (size_t)page.size) == 0;
}

static void end_kept(struct pd_buffer *b, struct pd_deep_run *kept)
{
	if (kept->size)
		pd_put_deep_run(b, *kept);
	kept->size = 0;
}

static void put_runs(struct pd_buffer *b, size_t end, struct pages *new, struct pages *old)
{
	struct pd_deep_run kept = { .kept = true };

	for (; new->page.size && b->size < end; pages_next(new)) {
		bool same = pages_have(old, new->page);

		if (!same || kept.address + kept.size != new->page.address)
			end_kept(b, &kept);
		if (same) {
			kept.address = new->page.address - kept.size;
			kept.size += new->page.size;
		} else {
			pd_put_deep_run(b, new->page);
		}
	}
	end_kept(b, &kept);
	pd_put_deep_run(b, (struct pd_deep_run){ .kept = new->page.size != 0 });
}

void deep_delta_put(struct pd_buffer *b, struct written_stack *last, const struct deep_stack *deep,
		    const struct pd_private *priv)
{
	struct pd_deep_head head = { deep->sp, last->time, 0 };
	struct pages new = { .deep = deep }, old = { .deep = &last->stack };

	pages_next(&new);
	if (last->time)
		pages_next(&old);
	for (; new.page.size; head.part++) {
		size_t start = pd_private_begin(b, priv);

		pd_put_deep_head(b, head);
		put_runs(b, start + ROOM, &new, &old);
		pd_private_end(b, start);
	}
	last->time = priv->time;
	last->stack.ranges.count = last->stack.bytes.size = 0;
	for (size_t n = 0; n < deep->ranges.count; n++)
		*PD_PUSH(last->stack.ranges) = deep->ranges.items[n];
	pd_put(&last->stack.bytes, deep->bytes.data, deep->bytes.size);
}
