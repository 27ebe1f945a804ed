/* The reader's reports of bad input. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/stream/reader_state.h"

void pd_reader_report(struct pd_reader *in, uint64_t offset, const char *format, ...)
{
	char text[512];
	va_list args;

	if (++in->state->damage_count > PD_DAMAGE_SHOWN)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (offset == PD_NO_OFFSET)
		pd_error("%s: %s", in->name, text);
	else
		pd_error("%s: byte %" PRIu64 ": %s", in->name, offset, text);
}

const char *pd_reader_name_of(uint32_t type)
{
	return pd_record_name(type) ? pd_record_name(type) : "unknown";
}

void pd_reader_malformed(struct pd_reader *in, uint64_t offset, const struct pd_record *rec)
{
	pd_reader_damage(in, offset, "the fields of this %s record do not fit in its %u bytes",
			 pd_reader_name_of(rec->type), rec->size);
}

void pd_reader_fail(struct pd_reader *in)
{
	in->damaged = in->state->is_bad = true;
	in->ending = PD_INCOMPLETE;
}
