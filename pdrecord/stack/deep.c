/* A deep stack: the parts of a thread's stacks that lie beyond its sample's dump. */
#include "pdrecord/stack/stack.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/record/deep_stack.h"
#include "pdrecord/stack/stack_switch.h"

enum {
	TOPS = 256,	      /* by their tids' last bits */
	TOP_LIFE = PD_SECOND, /* after which an exec or a new thread may have changed it */
	RANGES_MAX = 16,
	CALLS_MAX = 32,	      /* that are tried in one stack */
	OUTERMOST = 16 << 10, /* the bytes below a top in which Go's call of C is sought */
	RED_ZONE = 128,	      /* where an epilogue's rules still seek what it has popped */
};

struct stack_tops {
	struct known_top {
		int32_t tid;
		uint64_t expires;
		struct stack_bounds bounds;
	} slots[TOPS];
};

/* What to read for one sample. */
struct plan {
	struct remote_thread thread;
	struct known_top *known;
	bool is_wide;
	struct deep_range ranges[RANGES_MAX];
	size_t count;
};

struct stack_tops *stack_tops_new(void)
{
	return pd_alloc(1, sizeof(struct stack_tops));
}

static struct stack_bytes dump_of(const struct perf_event_attr *attr,
				  const struct pd_sample *sample)
{
	return (struct stack_bytes){ register_value(attr, sample, REGISTER_SP), sample->stack.data,
				     dump_useful_size(attr, sample) };
}

/* A dump also ends early, at a page that has never been touched, so its size says nothing. */
bool deep_stack_is_likely(const struct perf_event_attr *attr, const struct pd_sample *sample)
{
	if (!sample->user_regs.abi || !sample->stack.count)
		return false;

	struct stack_bytes dump = dump_of(attr, sample);

	return dump.size == sample->stack.count ||
	       stack_switch_find_signal(dump, &(struct position){ 0 }) ||
	       stack_switch_next_call(dump, &(size_t){ 0 }, &(struct c_call){ 0 });
}

static void add_range(struct plan *plan, uint64_t start, uint64_t end)
{
	if (plan->count < RANGES_MAX)
		plan->ranges[plan->count++] = (struct deep_range){ start, end };
}

static void add_goroutines(struct plan *plan, struct stack_bytes stack)
{
	struct c_call call;
	size_t at = 0;

	for (int n = 0; plan->is_wide && n < CALLS_MAX && stack_switch_next_call(stack, &at, &call);
	     n++) {
		uint64_t top = stack_switch_caller_top(plan->thread, call);

		if (top) {
			add_range(plan, call.g, call.g + PD_GO_HEAD_SIZE);
			add_range(plan, top - call.depth, top);
		}
	}
}

static uint64_t top_of(struct plan *plan, uint64_t sp)
{
	struct known_top *known = plan->known;

	if (known->tid != plan->thread.tid || sp < known->bounds.start || sp >= known->bounds.end ||
	    pd_clock_now() > known->expires)
		*known = (struct known_top){ plan->thread.tid, pd_clock_now() + TOP_LIFE,
					     stack_bounds_find(plan->thread, sp) };
	return known->bounds.top;
}

/* The stack of that position, from the first byte that is lacking, and what has called it. */
static void add_stack(struct plan *plan, struct position at, uint64_t lacking)
{
	uint64_t of_goroutine = stack_switch_goroutine_top(plan->thread, at);
	uint64_t top = of_goroutine ? of_goroutine : top_of(plan, at.sp);
	unsigned char bytes[OUTERMOST];

	if (top <= lacking)
		return;
	add_range(plan, MAX(lacking - lacking % DEEP_PAGE, at.sp - RED_ZONE), top);
	if (of_goroutine)
		return;

	size_t size = (size_t)MIN(top - at.sp, OUTERMOST) / 8 * 8;

	add_goroutines(plan,
		       (struct stack_bytes){ top - size, bytes,
					     remote_read(plan->thread, top - size, bytes, size) });
}

static void make_plan(struct plan *plan, const struct perf_event_attr *attr,
		      const struct pd_sample *sample)
{
	struct stack_bytes dump = dump_of(attr, sample);
	struct position interrupted;

	if (plan->is_wide && stack_switch_find_signal(dump, &interrupted)) {
		add_stack(plan, interrupted, interrupted.sp - RED_ZONE);
		return;
	}
	add_goroutines(plan, dump);
	if (dump.size == sample->stack.count)
		add_stack(plan, stack_switch_sampled(attr, sample), dump.address + dump.size);
}

static int compare_starts(const void *left, const void *right)
{
	return PD_COMPARE(((const struct deep_range *)left)->start,
			  ((const struct deep_range *)right)->start);
}

/*
 * Make room in an empty buffer, from the start of a page.  malloc() would begin just past one, and
 * on AMD's Zen 3 the kernel then takes five times as long to copy pages there.
 */
static void reserve_pages(struct pd_buffer *b, const struct plan *plan)
{
	uint64_t size = 0;

	for (size_t n = 0; n < plan->count; n++)
		size += MIN(plan->ranges[n].end - plan->ranges[n].start, PD_DEEP_BYTES_MAX);
	size = MIN(size, PD_DEEP_BYTES_MAX);
	if (size <= b->capacity)
		return;
	free(b->data);
	b->capacity = roundup((size_t)size + b->capacity, (size_t)DEEP_PAGE);
	if (!(b->data = aligned_alloc(DEEP_PAGE, b->capacity)))
		pd_fail("out of memory");
}

/* Add as much of the range as can be read, and lies above all that deep has. */
static void read_range(struct deep_stack *deep, struct remote_thread thread,
		       struct deep_range range)
{
	if (deep->ranges.count)
		range.start = MAX(range.start, deep->ranges.items[deep->ranges.count - 1].end);
	if (range.start >= range.end)
		return;

	size_t wanted = (size_t)MIN(range.end - range.start, PD_DEEP_BYTES_MAX - deep->bytes.size);
	size_t got = remote_read(thread, range.start, pd_extend(&deep->bytes, wanted), wanted);

	deep->bytes.size -= wanted - got;
	if (got)
		*PD_PUSH(deep->ranges) = (struct deep_range){ range.start, range.start + got };
}

void deep_stack_read(struct deep_stack *deep, struct stack_tops *tops,
		     const struct perf_event_attr *attr, const struct pd_sample *sample)
{
	struct plan plan = { .thread = { sample->pid, sample->tid },
			     .known = &tops->slots[(uint32_t)sample->tid % TOPS],
			     .is_wide = sample->user_regs.abi == PERF_SAMPLE_REGS_ABI_64 };

	deep->sp = register_value(attr, sample, REGISTER_SP);
	deep->ranges.count = deep->bytes.size = 0;
	make_plan(&plan, attr, sample);
	qsort(plan.ranges, plan.count, sizeof(*plan.ranges), compare_starts);
	reserve_pages(&deep->bytes, &plan);
	for (size_t n = 0; n < plan.count; n++)
		read_range(deep, plan.thread, plan.ranges[n]);
}

void deep_stack_free(struct deep_stack *deep)
{
	free(deep->ranges.items);
	free(deep->bytes.data);
}
