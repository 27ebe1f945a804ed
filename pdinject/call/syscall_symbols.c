#include "pdinject/call/syscall_symbols.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/timing.h"
#include "pdinject/call/syscall_names.h"

#define FIRST_ADDRESS UINT64_C(0xfe70640000000000) /* where no kernel has code */

/* A program may ask for any number.  Those past the limit share the first address after it. */
enum { SPACING = 16, KNOWN_MAX = 4096 };

static void put_name(struct pd_buffer *b, const struct pd_meta *meta, uint64_t address,
		     const char *name)
{
	const struct pd_event *event = meta->events.items[0];
	size_t start = pd_record_begin(b, PERF_RECORD_KSYMBOL, 0), length = strlen(name);

	pd_put64(b, address);
	pd_put32(b, SPACING);
	pd_put(b, (uint16_t[]){ PD_KSYMBOL_SYSTEM_CALL, 0 }, 2 * sizeof(uint16_t));
	pd_put(b, name, length);
	pd_put_zeros(b, 8 - length % 8);
	pd_put_trailer(b, event,
		       &(struct pd_sample){ .id = event->ids.count ? event->ids.items[0] : 0 });
	pd_record_end(b, start);
}

uint64_t syscall_symbols_address(struct syscall_symbols *all, const struct pd_meta *meta,
				 int32_t number, bool narrow, struct pd_buffer *records)
{
	uint64_t key = 2 * (uint64_t)number + narrow;
	uint64_t *known = pd_map_get(&all->addresses, key);
	uint64_t address = known ? *known : FIRST_ADDRESS + all->addresses.count * SPACING;

	if (known || all->addresses.count == KNOWN_MAX)
		return address;

	char *name = syscall_name(pd_feature_text(meta, PD_FEATURE_ARCH), narrow, number);

	all->unnamed |= !name;
	name = name ? name : pd_format("syscall_%" PRId32, number);
	put_name(records, meta, address, name);
	free(name);
	known = pd_alloc(1, sizeof(*known));
	*known = address;
	pd_map_set(&all->addresses, key, known);
	return address;
}

void syscall_symbols_free(struct syscall_symbols *all)
{
	if (all->unnamed)
		pd_warn("some system calls go by their numbers: %s", syscall_names_lack);
	pd_map_free(&all->addresses, free);
}
