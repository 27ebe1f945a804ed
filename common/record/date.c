#include "common/record/date.h"

#include <stdio.h>
#include <time.h>

enum { SECOND = 1000000000, MILLISECOND = 1000000 };

static uint64_t epoch_of(uint64_t date, uint64_t time)
{
	return date == time ? 1 : date - time;
}

uint64_t pd_private_epoch(struct pd_private priv)
{
	uint64_t date = priv.kind == PD_PRIVATE_CLOCK ? pd_varint(&priv.data) : 0;

	return date && !priv.data.overrun ? epoch_of(date, priv.time) : 0;
}

uint64_t pd_header_epoch(const struct pd_meta *meta)
{
	if (!meta->events.count || !meta->events.items[0]->attr.use_clockid)
		return 0;

	int32_t clock = meta->events.items[0]->attr.clockid;
	struct pd_cursor c = pd_feature(meta, PD_FEATURE_CLOCK_DATA);
	uint32_t version = pd_u32(&c), reference_clock = pd_u32(&c);
	uint64_t date = pd_u64(&c), time = pd_u64(&c);

	if (!c.overrun && version == 1 && reference_clock == (uint32_t)clock && date)
		return epoch_of(date, time);
	return clock == CLOCK_REALTIME ? epoch_of(0, 0) : 0;
}

char *pd_date_text(uint64_t date, char text[PD_DATE_TEXT])
{
	time_t seconds = (time_t)(date / SECOND);
	struct tm parts = { 0 };

	localtime_r(&seconds, &parts);

	size_t used = strftime(text, PD_DATE_TEXT, "%F %T", &parts);

	used += (size_t)snprintf(text + used, PD_DATE_TEXT - used, ".%03u",
				 (unsigned)(date % SECOND / MILLISECOND));
	strftime(text + used, PD_DATE_TEXT - used, " %z", &parts);
	return text;
}
