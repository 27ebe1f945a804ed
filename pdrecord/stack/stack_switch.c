#include "pdrecord/stack/stack_switch.h"

#include <ucontext.h>

#include "common/record/deep_stack.h"

/* Go's register is given by the kernel's number, and both by their offsets in a context. */
#if defined(__x86_64__)
enum { SAMPLED_G = 22, CROSSES_C = true };
enum {
	SAVED_SP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]),
	SAVED_G = offsetof(ucontext_t, uc_mcontext.gregs[REG_R14])
};
#elif defined(__aarch64__)
enum { SAMPLED_G = 28, CROSSES_C = false };
enum {
	SAVED_SP = offsetof(ucontext_t, uc_mcontext.sp),
	SAVED_G = offsetof(ucontext_t, uc_mcontext.regs[28])
};
#else
enum { SAMPLED_G = 0, CROSSES_C = false, SAVED_SP = 0, SAVED_G = 0 };
#endif

enum { CONTEXT_ALIGN = 16, CONTEXT_FLAGS_MAX = 255 };
enum { GO_SELF = 72, GO_DEPTH_MIN = 32, GO_ARENA = 64 << 20, GO_STACK_MAX = 1 << 30 };

struct position stack_switch_sampled(const struct perf_event_attr *attr,
				     const struct pd_sample *sample)
{
	bool has_g = SAMPLED_G > 0 && sample->user_regs.abi == PERF_SAMPLE_REGS_ABI_64;

	return (struct position){ register_value(attr, sample, REGISTER_SP),
				  has_g ? register_value(attr, sample, SAMPLED_G) : 0 };
}

/* The kernel notes the signal's stack in the context, which lies within that stack. */
bool stack_switch_find_signal(struct stack_bytes stack, struct position *interrupted)
{
	for (size_t at = -stack.address % CONTEXT_ALIGN;
	     SAVED_SP > 0 && at + SAVED_SP + 8 <= stack.size; at += CONTEXT_ALIGN) {
		const unsigned char *context = stack.bytes + at;
		uint64_t start = pd_load64(context + offsetof(ucontext_t, uc_stack.ss_sp));
		uint64_t size = pd_load64(context + offsetof(ucontext_t, uc_stack.ss_size));

		if (pd_load64(context) > CONTEXT_FLAGS_MAX ||
		    pd_load64(context + offsetof(ucontext_t, uc_link)) || size > UINT32_MAX ||
		    stack.address - start >= size || stack.address + at - start >= size)
			continue;
		*interrupted = (struct position){ pd_load64(context + SAVED_SP),
						  pd_load64(context + SAVED_G) };
		if (interrupted->sp - start >=
		    size) /* or else one handler has interrupted another */
			return true;
	}
	return false;
}

/* Go's heap begins at 0xc000000000, far from all else; from Go 1.26, anywhere below 2^46. */
static bool may_be_goroutine(uint64_t address)
{
	return address >> 36 && !(address >> 46) && address % 16 == 0 && address % GO_ARENA;
}

/* Of a program at its fixed address, or of anything that was placed at random. */
static bool may_be_code(uint64_t address)
{
	return (address >> 22 && !(address >> 30)) || address >> 46 == 1;
}

/*
 * runtime.asmcgocall saves the depth of the goroutine's stack, and above that the goroutine.  Where
 * the heap's place says little, these lie right above the return address from C.
 */
bool stack_switch_next_call(struct stack_bytes stack, size_t *at, struct c_call *call)
{
	for (size_t n = *at; CROSSES_C && n + 24 <= stack.size; n += 8) {
		const unsigned char *words = stack.bytes + n;
		uint64_t depth = pd_load64(words + 8), g = pd_load64(words + 16);

		if (may_be_goroutine(g) && depth >= GO_DEPTH_MIN && depth < GO_STACK_MAX &&
		    depth % 8 == 0 &&
		    (g >> 38 == 3 ||
		     ((stack.address + n) % 16 == 8 && may_be_code(pd_load64(words))))) {
			*call = (struct c_call){ g, depth };
			*at = n + 8;
			return true;
		}
	}
	return false;
}

struct goroutine {
	uint64_t bottom, top, parked;
};

/* A goroutine's descriptor points to itself.  Anything else gives zeros. */
static struct goroutine goroutine_at(struct remote_thread thread, uint64_t g)
{
	unsigned char head[GO_SELF + 8];

	if (!g || g % 8 || remote_read(thread, g, head, sizeof(head)) != sizeof(head) ||
	    pd_load64(head + GO_SELF) != g)
		return (struct goroutine){ 0 };
	return (struct goroutine){ pd_load64(head), pd_load64(head + PD_GO_STACK_TOP),
				   pd_load64(head + PD_GO_PARKED_SP) };
}

uint64_t stack_switch_caller_top(struct remote_thread thread, struct c_call call)
{
	struct goroutine g = goroutine_at(thread, call.g);

	return call.depth <= g.top - g.bottom && pd_go_is_parked_at(g.parked, g.top - call.depth)
		   ? g.top
		   : 0;
}

uint64_t stack_switch_goroutine_top(struct remote_thread thread, struct position at)
{
	struct goroutine g = goroutine_at(thread, at.g);

	return g.bottom <= at.sp && at.sp < g.top && g.top - g.bottom <= GO_STACK_MAX ? g.top : 0;
}
