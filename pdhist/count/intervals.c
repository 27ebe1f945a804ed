#include "pdhist/count/intervals.h"

#include <sys/param.h>
#include <time.h>

#include "common/base/message.h"

enum { SECOND = 1000000000 };

/* Files are named by the clock, so their intervals end on its round times. */
static uint64_t round_end(const struct intervals *v, uint64_t time)
{
	uint64_t length = v->length;

	if (!v->epoch)
		pd_fail("--rotate: the recording has no date; record with pdrecord, or perf record "
			"-k mono");

	time_t seconds = (time_t)((time + v->epoch) / SECOND);
	struct tm local = { 0 };

	localtime_r(&seconds, &local);

	uint64_t left = length - (time + v->epoch + (uint64_t)local.tm_gmtoff * SECOND) % length;
	/*
	 * The stream's clock drifts from the date, so the last interval may seem to have a moment
	 * left.  That moment is not an interval of its own.
	 */
	bool is_over = time + left + v->epoch == v->end + v->own_epoch && left < length / 8;

	return time + left + (is_over ? length : 0);
}

void intervals_begin(struct intervals *v, uint64_t time)
{
	uint64_t length = v->length;

	if (v->are_round) {
		v->end = round_end(v, time);
		v->start = v->end - MIN(length, v->end - 1);
	} else {
		v->start = time - (v->start ? (time - v->start) % length : 0);
		v->end = v->start + MIN(length, UINT64_MAX - v->start);
	}
	v->own_epoch = v->epoch;
}

/* After a suspend or a step of the clock, one file's times would have two dates. */
bool intervals_end_early(const struct intervals *v, uint64_t epoch)
{
	return v->start && v->are_round && epoch - v->epoch + SECOND > 2 * (uint64_t)SECOND;
}

void intervals_set_epoch(struct intervals *v, uint64_t epoch)
{
	v->first_epoch = v->first_epoch ? v->first_epoch : v->epoch;
	v->epoch = epoch;
}

uint64_t intervals_epoch(const struct intervals *v)
{
	return v->own_epoch ? v->own_epoch : v->first_epoch ? v->first_epoch : v->epoch;
}
