#include "pdhist/query/date_range.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/message.h"

enum { SECOND = 1000000000, HOUR = 3600 };

bool is_date_range(const char *text)
{
	return !strchr(text, '%') && text[strspn(text, "0123456789.,+ ")] && strpbrk(text, ":-y");
}

static bool take_word(const char **p, const char *word)
{
	bool there = strncmp(*p, word, strlen(word)) == 0;

	*p += there ? strlen(word) : 0;
	return there;
}

static bool take_format(const char **p, const char *format, struct tm *parts)
{
	struct tm tried = *parts;
	const char *end = strptime(*p, format, &tried);

	if (end) {
		*parts = tried;
		*p = end;
	}
	return end;
}

static bool take_day(const char **p, struct tm *parts)
{
	bool yesterday = take_word(p, "yesterday");
	time_t now = time(NULL);
	struct tm day = { 0 };

	if (yesterday || take_word(p, "today")) {
		localtime_r(&now, &day);
		*parts = (struct tm){ .tm_year = day.tm_year,
				      .tm_mon = day.tm_mon,
				      .tm_mday = day.tm_mday - yesterday };
		return true;
	}
	if (!take_format(p, "%Y-%m-%d", parts))
		return false;
	day = *parts;
	return timegm(&day) > 0 && day.tm_mday == parts->tm_mday && day.tm_year < 600;
}

static bool take_date(const char **p, struct date_spec *m)
{
	const char *start = *p += strspn(*p, " ");

	m->given = **p && **p != ',';
	if (!m->given)
		return true;
	m->has_day = take_day(p, &m->parts);
	if (!m->has_day && *p != start)
		return false;
	*p += m->has_day && **p == 'T';
	if (!take_format(p, "%T", &m->parts) && !take_format(p, "%R", &m->parts) && !m->has_day)
		return false;
	if (take_word(p, "."))
		for (uint32_t unit = SECOND; isdigit((unsigned char)**p); ++*p)
			m->nanoseconds += (uint32_t)(**p - '0') * (unit /= 10);
	*p += strspn(*p, " ");
	m->has_zone = take_word(p, "UTC") || take_format(p, "%z", &m->parts);
	*p += strspn(*p, " ");
	return true;
}

bool date_range_parse(const char *text, struct date_range *range)
{
	*range = (struct date_range){ 0 };
	return take_date(&text, &range->start) &&
	       (!take_word(&text, ",") || take_date(&text, &range->stop)) && !*text &&
	       (range->start.given || range->stop.given);
}

/* The date of m, in nanoseconds.  If m has no day, it takes the one that is `days` after `near`. */
static uint64_t date_of(const struct date_spec *m, uint64_t near, int days, bool is_chosen)
{
	struct tm parts = m->parts, day = { 0 };
	time_t seconds = (time_t)(near / SECOND) + (m->has_zone ? m->parts.tm_gmtoff : 0);

	(m->has_zone ? gmtime_r : localtime_r)(&seconds, &day);
	if (!m->has_day) {
		parts.tm_year = day.tm_year;
		parts.tm_mon = day.tm_mon;
		parts.tm_mday = day.tm_mday + days;
	}

	struct tm summer = parts, winter = parts;

	summer.tm_isdst = 1;
	winter.tm_isdst = 0;
	parts.tm_isdst = -1;
	if (is_chosen && !m->has_zone && mktime(&summer) != mktime(&winter) && summer.tm_isdst &&
	    !winter.tm_isdst)
		pd_misuse("--time: %02d:%02d comes twice on that day, as the clocks go back; add "
			  "the zone, as in %+03ld:00",
			  parts.tm_hour, parts.tm_min, summer.tm_gmtoff / HOUR);
	seconds = m->has_zone ? timegm(&parts) - m->parts.tm_gmtoff : mktime(&parts);
	return seconds > 0 ? (uint64_t)seconds * SECOND + m->nanoseconds : 1;
}

static void resolve_on(struct date_range *r, uint64_t near, int days, bool is_chosen)
{
	r->first = r->start.given ? date_of(&r->start, near, days, is_chosen) : 0;
	r->end = !r->stop.given ? UINT64_MAX
				: date_of(&r->stop, r->first ? r->first : near, r->first ? 0 : days,
					  is_chosen);
	if (r->end <= r->first) /* past midnight */
		r->end = date_of(&r->stop, r->first, 1, is_chosen);
}

/* A range with no end counts here as one hour long. */
static bool overlaps(const struct date_range *r, uint64_t begin, uint64_t end)
{
	return (r->stop.given ? r->end : r->first + (uint64_t)HOUR * SECOND) > begin &&
	       (r->start.given ? r->first : r->end) < end;
}

void date_range_resolve(struct date_range *r, uint64_t begin)
{
	int days = -1;

	if (r->is_resolved)
		return;
	if (r->stop.has_day) {
		begin = date_of(&r->stop, 0, 0, false);
		days = r->start.given && date_of(&r->start, begin, 0, false) >= begin ? -1 : 0;
	} else {
		for (; resolve_on(r, begin, days, false),
		       days < 1 && !overlaps(r, begin, UINT64_MAX);)
			days++;
	}
	resolve_on(r, begin, days, true);
	if (r->end <= r->first)
		pd_misuse("--time: the range ends before it begins");
	r->is_resolved = true;
}

bool date_range_is_ambiguous(const struct date_range *r, uint64_t begin, uint64_t end)
{
	struct date_range other = *r;

	for (int days = -1; !r->start.has_day && !r->stop.has_day && days <= 1; days += 2) {
		resolve_on(&other, r->start.given ? r->first : r->end, days, false);
		if (overlaps(&other, begin, end))
			return true;
	}
	return false;
}
