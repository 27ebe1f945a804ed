#include "pdhist/query/range_filter.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/message.h"
#include "common/record/date.h"

enum { SECOND = 1000000000, WHOLE = 1000000, PERCENT = WHOLE / 100 };

/* A decimal number, times unit, which is a power of ten; a fraction is allowed if unit is not 1. */
static bool take_number(const char **text, uint64_t unit, uint64_t *value)
{
	const char *p = *text;

	for (*value = 0; isdigit((unsigned char)*p); p++) {
		if (*value > UINT64_MAX / 16 / unit)
			return false;
		*value = 10 * *value + (uint64_t)(*p - '0');
	}
	*value *= unit;
	if (*p == '.' && unit > 1)
		for (p++; isdigit((unsigned char)*p); p++)
			*value += (uint64_t)(*p - '0') * (unit /= 10);

	bool any = p != *text;

	*text = p;
	return any;
}

static bool take(const char **text, char c)
{
	bool there = **text == c;

	*text += there;
	return there;
}

void range_filter_add(struct range_filter *f, const char *flag, const char *list)
{
	const char *p = list;
	bool ok;

	f->flag = flag;
	f->text = list;
	do {
		struct number_range *range = PD_PUSH(f->ranges);

		*range = (struct number_range){ 0 };
		ok = take_number(&p, 1, &range->first);
		range->last = range->first;
		if (take(&p, '-'))
			ok &= take_number(&p, 1, &range->last) && range->first <= range->last;
	} while (ok && take(&p, ','));
	if (!ok || *p)
		pd_misuse("%s %s: expected numbers and ranges, such as 0,2-5", flag, list);
}

/* "10%" is the first tenth, "10%/2" the second, and "20%-50%" what it says. */
static bool take_shares(const char **p, struct number_range *range)
{
	uint64_t size, slice = 1;

	*range = (struct number_range){ .relative = true };
	if (!take_number(p, PERCENT, &size) || !take(p, '%') || size > WHOLE)
		return false;
	if (take(p, '-')) {
		range->first = size;
		return take_number(p, PERCENT, &range->last) && take(p, '%') &&
		       range->last <= WHOLE;
	}
	if (take(p, '/') && (!take_number(p, 1, &slice) || !slice || slice > WHOLE))
		return false;
	range->first = size * (slice - 1);
	range->last = size * slice;
	return range->last <= WHOLE;
}

static bool take_times(const char **p, struct number_range *range)
{
	*range = (struct number_range){ .first_offset = take(p, '+') };

	bool from = take_number(p, SECOND, &range->first), comma = take(p, ',');

	range->last_offset = comma && take(p, '+');

	bool to = comma && take_number(p, SECOND, &range->last);

	range->last = to ? range->last : UINT64_MAX;
	/* An absolute bound cannot be combined with one that counts from the first sample. */
	return (from || (comma && !range->first_offset)) && (to || !range->last_offset) &&
	       (!from || !to || range->first_offset == range->last_offset);
}

void range_filter_add_times(struct range_filter *f, const char *flag, const char *list)
{
	bool shares = strchr(list, '%'), ok;
	const char *p = list;

	f->flag = flag;
	f->relative |= shares;
	f->text = list;
	if (is_date_range(list)) {
		struct number_range range = { .is_dated = f->has_dates = true };

		if (!date_range_parse(list, &range.dates))
			pd_misuse("--time %s: expected START,STOP, such as 14:00,14:05, 'yesterday "
				  "23:50,00:10' or 2026-03-01T14:00:30,",
				  list);
		*PD_PUSH(f->ranges) = range;
		return;
	}
	do {
		struct number_range *range = PD_PUSH(f->ranges);

		ok = (shares ? take_shares : take_times)(&p, range) && range->first <= range->last;
	} while (ok && take(&p, shares ? ',' : ' '));
	if (!ok || *p)
		pd_misuse("--time %s: expected START,STOP in seconds, +START,+STOP from the first "
			  "sample, or shares such as 20%%-50%% or 10%%/2",
			  list);
}

static uint64_t time_at(const struct range_filter *f, uint64_t share)
{
	return f->origin + f->span / WHOLE * share + f->span % WHOLE * share / WHOLE;
}

void range_filter_date(struct range_filter *f, uint64_t epoch, uint64_t begin, uint64_t end)
{
	if (!epoch && f->has_dates)
		pd_fail("--time %s: the input has no date; give seconds, or record with pdrecord "
			"or perf record -k mono",
			f->text);
	f->epoch = epoch;
	if (!epoch)
		return;
	f->first_date = f->first_date ? MIN(f->first_date, begin + epoch) : begin + epoch;
	f->last_date = MAX(f->last_date, end + epoch);
	for (size_t n = 0; n < f->ranges.count; n++)
		if (f->ranges.items[n].is_dated)
			date_range_resolve(&f->ranges.items[n].dates, f->first_date);
}

struct bounds {
	uint64_t first, last;
};

/* An epoch may be negative, if the clock is ahead of the date. */
static uint64_t time_of(const struct range_filter *f, uint64_t date)
{
	return date == UINT64_MAX			? date
	       : (int64_t)(date - f->epoch) > 0 && date ? date - f->epoch
							: 0;
}

static struct bounds bounds_of(const struct range_filter *f, const struct number_range *range)
{
	struct bounds b = { range->first, range->last };

	if (range->is_dated)
		return (struct bounds){ time_of(f, range->dates.first),
					MAX(time_of(f, range->dates.end), 1) - 1 };
	if (range->relative) /* a range of percentages excludes its end */
		b = (struct bounds){ time_at(f, b.first), time_at(f, b.last) - (b.last < WHOLE) };
	/* A wait may begin before any record. */
	b.first = !range->first ? 0 : b.first + (range->first_offset ? f->start : 0);
	/* A range that counts from the first sample also excludes its end. */
	b.last += range->last_offset ? f->start - 1 : 0;
	return b;
}

uint64_t range_filter_clip(struct range_filter *f, uint64_t begin, uint64_t *end)
{
	uint64_t length = 0, latest = 0;

	/* Ranges may overlap, so take the one that starts first among what is left. */
	for (uint64_t from; begin < *end; begin = latest) {
		uint64_t to = 0;

		from = UINT64_MAX;
		for (size_t n = 0; n < f->ranges.count; n++) {
			struct bounds range = bounds_of(f, &f->ranges.items[n]);

			if (range.last >= begin && range.first <= range.last &&
			    range.first < from) {
				from = range.first;
				to = range.last;
			}
		}
		if (from >= *end)
			break;
		latest = to < *end ? to + 1 : *end;
		length += latest - (from > begin ? from : begin);
	}
	f->matched |= length > 0;
	*end = length && latest < *end ? latest - 1 : *end;
	return length;
}

bool range_filter_overlaps(struct range_filter *f, uint64_t begin, uint64_t end)
{
	for (size_t n = 0; n < f->ranges.count; n++) {
		struct bounds range = bounds_of(f, &f->ranges.items[n]);

		if (range.first <= end - 1 && begin <= range.last)
			return f->matched = true;
	}
	if (!f->flag)
		return true;
	f->least = f->tried && f->least < begin ? f->least : begin;
	f->greatest = MAX(f->greatest, end - 1);
	f->tried = true;
	return false;
}

bool range_filter_passes(struct range_filter *f, uint64_t number)
{
	return range_filter_overlaps(f, number, number + 1);
}

void range_filter_check(const struct range_filter *f)
{
	char from[PD_DATE_TEXT], to[PD_DATE_TEXT];

	for (const struct number_range *r = f->ranges.items;
	     f->has_dates && r < f->ranges.items + f->ranges.count; r++)
		if (r->dates.is_resolved &&
		    date_range_is_ambiguous(&r->dates, f->first_date, f->last_date))
			pd_fail("--time %s: add the day, as the input covers %s to %s", f->text,
				pd_date_text(f->first_date, from), pd_date_text(f->last_date, to));
}

void range_filter_report(const struct range_filter *f)
{
	char from[PD_DATE_TEXT], to[PD_DATE_TEXT];

	if (f->matched || !(f->tried || f->first_date))
		return;
	if (f->has_dates || !f->tried)
		pd_warn("--time %s: matches nothing; the input covers %s to %s", f->text,
			pd_date_text(f->first_date, from), pd_date_text(f->last_date, to));
	else if (strcmp(f->flag, "--time") == 0)
		pd_warn("--time %s: matches nothing; the samples run from %" PRIu64 ".%09" PRIu64
			" to %" PRIu64 ".%09" PRIu64,
			f->text, f->least / SECOND, f->least % SECOND, f->greatest / SECOND,
			f->greatest % SECOND);
	else
		pd_warn("%s %s: matches nothing; the samples have %" PRIu64 " to %" PRIu64, f->flag,
			f->text, f->least, f->greatest);
}
