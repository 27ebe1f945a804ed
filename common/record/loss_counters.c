#include "common/record/loss_counters.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/base/message.h"
#include "common/record/private.h"

/* Less CPU time than this goes unsampled by chance. */
enum { MISSING_PERCENT_MIN = 20, MISSING_TIME_MIN = 20000000 };

enum { REFUSED_PERCENT_MIN = 5, REFUSED_MIN = 10 };

/* perf ends by repeating, with no time, what LOST records have said.  pdrecord repeats nothing. */
static bool is_repeat(const struct pd_meta *meta, const struct pd_record *rec)
{
	const struct pd_event *event = meta->events.count ? pd_event_of(meta, rec) : NULL;
	struct pd_sample at;

	return event && event->attr.read_format & PD_FORMAT_LOST &&
	       !(pd_parse_trailer(event, rec, &at) && at.time) &&
	       strncmp(pd_feature_text(meta, PD_FEATURE_VERSION), "pd ", 3) != 0;
}

/* Of the two tellings, which may come in either order, the larger counts. */
static void add_told_twice(struct pd_loss_counters *losses, uint64_t *telling, uint64_t count)
{
	uint64_t before = MAX(losses->told, losses->repeated);

	*telling += count;
	losses->amounts[PD_LOSS_LOST] += MAX(losses->told, losses->repeated) - before;
}

bool pd_losses_note(struct pd_loss_counters *losses, const struct pd_meta *meta,
		    const struct pd_record *rec)
{
	enum { FILTERED_BY_BPF = 1 << 15 };
	struct pd_cursor c = pd_body(rec);
	struct pd_private priv;

	if (rec->type == PERF_RECORD_LOST && pd_take(&c, 1, 8)) {
		add_told_twice(losses, &losses->told, pd_u64(&c));
	} else if (rec->type == PERF_RECORD_LOST_SAMPLES && !(rec->misc & FILTERED_BY_BPF)) {
		if (is_repeat(meta, rec))
			add_told_twice(losses, &losses->repeated, pd_u64(&c));
		else
			losses->amounts[PD_LOSS_LOST] += pd_u64(&c);
	} else if (rec->type == PERF_RECORD_THROTTLE) {
		losses->amounts[PD_LOSS_THROTTLES]++;
	} else if (pd_parse_private(rec, &priv) && priv.kind == PD_PRIVATE_LOSSES) {
		c = priv.data;
		for (size_t n = 0; n < PD_LOSSES && pd_left(&c); n++)
			losses->amounts[n] += pd_varint(&c);
	}
	return !c.overrun;
}

void pd_losses_add(struct pd_loss_counters *sum, const struct pd_loss_counters *more)
{
	for (size_t n = 0; n < PD_LOSSES; n++)
		sum->amounts[n] += more->amounts[n];
}

struct pd_record pd_put_loss_counters(struct pd_buffer *b, uint64_t time,
				      const struct pd_loss_counters *losses)
{
	size_t start =
	    pd_private_begin(b, &(struct pd_private){ .kind = PD_PRIVATE_LOSSES, .time = time });

	for (size_t n = 0; n < PD_LOSSES; n++)
		pd_put_varint(b, losses->amounts[n]);
	return pd_private_end(b, start);
}

static bool is_real_share(uint64_t part, uint64_t whole)
{
	return part >= MISSING_TIME_MIN && part >= whole / 100 * MISSING_PERCENT_MIN;
}

double pd_losses_missing(const struct pd_loss_counters *losses)
{
	uint64_t whole = losses->amounts[PD_LOSS_CPU_TIME];
	uint64_t missing = whole - MIN(whole, losses->amounts[PD_LOSS_SAMPLED]);

	return is_real_share(missing, whole) ? 100.0 * (double)missing / (double)whole : 0;
}

static char *cpu_time_text(const struct pd_loss_counters *losses)
{
	uint64_t whole = losses->amounts[PD_LOSS_CPU_TIME];
	uint64_t sampled = losses->amounts[PD_LOSS_SAMPLED], missing = whole - sampled;

	if (sampled > whole && is_real_share(sampled - whole, whole))
		return pd_format("the samples stand for %.3f s, but the kernel counts only %.3f s "
				 "of CPU time, so some are worth too much; raise -F",
				 (double)sampled / 1e9, (double)whole / 1e9);
	if (pd_losses_missing(losses) <= 0)
		return NULL;
	return pd_format(
	    "%.0f%% of the CPU time (%.3f of %.3f s) has no samples, and is missing; %s",
	    pd_losses_missing(losses), (double)missing / 1e9, (double)whole / 1e9,
	    losses->amounts[PD_LOSS_EXCLUDED] >= missing / 2
		? "it was spent in a mode that was not sampled, as the kernel is under :u"
	    : losses->amounts[PD_LOSS_LOST] || losses->amounts[PD_LOSS_THROTTLES]
		? "samples were lost or throttled"
		: "a task that runs for less than a period gets none, so raise -F");
}

const char *pd_losses_unread_cause(const struct pd_loss_counters *losses, uint64_t samples)
{
	static const char *const causes[PD_LOSSES] = {
		[PD_LOSS_MOVED] =
		    "their threads ran on before they were read, or had only just begun",
		[PD_LOSS_NO_PRIORITY] =
		    "their threads ran on before they were read; let pdrecord use a real-time "
		    "priority, which takes ulimit -r 1 or root, and in a container SYS_NICE",
		[PD_LOSS_REAL_TIME] = "their threads have a real-time priority, and pdrecord does "
				      "not preempt such a thread to read it",
		[PD_LOSS_NO_CPU] =
		    "they were taken on CPUs where pdrecord may not run; start it in "
		    "a cpuset that has the program's CPUs",
		[PD_LOSS_OVER_BUDGET] =
		    "reading them all would have slowed the program by over a "
		    "tenth; take fewer samples, as with a lower -F or fewer calls",
		[PD_LOSS_DENIED] = "pdrecord had no permission to read the process; record as root "
				   "or as its parent, or set kernel.yama.ptrace_scope to 0",
		[PD_LOSS_UNKNOWN_RUNTIME] =
		    "pdrecord does not know that version of the runtime; its manual lists them",
	};
	enum pd_loss most = PD_LOSS_MOVED;

	for (enum pd_loss loss = most; loss <= PD_LOSS_UNKNOWN_RUNTIME; loss++)
		most = losses->amounts[loss] > losses->amounts[most] ? loss : most;
	return losses->amounts[most] > samples / 3 ? causes[most] : NULL;
}

static char *refused_text(const struct pd_loss_counters *losses)
{
	uint64_t refused = losses->amounts[PD_LOSS_REFUSED],
		 readings = losses->amounts[PD_LOSS_READINGS];
	const char *cause = pd_losses_unread_cause(losses, refused);

	if (refused < REFUSED_MIN || refused * (100 / REFUSED_PERCENT_MIN) < readings)
		return NULL;
	return pd_format("%.0f%% of the samples of a runtime (%" PRIu64 " of %" PRIu64
			 ") lack its frames%s%s",
			 100.0 * (double)refused / (double)MAX(readings, refused), refused,
			 readings, cause ? ", as " : "", cause ? cause : "");
}

char *pd_loss_text(const struct pd_loss_counters *losses, enum pd_loss loss)
{
	uint64_t amount = losses->amounts[loss];

	switch (amount ? loss : PD_LOSSES) {
	case PD_LOSS_LOST:
		return pd_format("%" PRIu64 " samples or other records were lost while recording",
				 amount);
	case PD_LOSS_UNCOUNTED:
		return pd_strdup(
		    "an unknown number of samples were lost at the end, which a kernel "
		    "before Linux 6.0 does not count; record with a larger -m");
	case PD_LOSS_THROTTLES:
		return pd_format(
		    "the kernel throttled sampling %" PRIu64
		    " times, so the busiest code is undercounted; record with a lower -F",
		    amount);
	case PD_LOSS_CPU_TIME:
		return cpu_time_text(losses);
	case PD_LOSS_WAITING:
		return pd_format("up to %.6f s of waiting is left out, since records are missing; "
				 "record with a larger -m or --buffer, and with no -C",
				 (double)amount / 1e9);
	case PD_LOSS_UNTIMED:
		return pd_format("%" PRIu64 " of %" PRIu64
				 " calls have no duration, as they ended in "
				 "a jump that could not be followed, such as one through a pointer",
				 amount, amount + losses->amounts[PD_LOSS_CALLS]);
	case PD_LOSS_REFUSED:
		return refused_text(losses);
	case PD_LOSS_UNPAIRED: /* fewer than one in a hundred move no percentile that is shown */
		return amount <= losses->amounts[PD_LOSS_CALLS] / 100
			   ? NULL
			   : pd_format("%" PRIu64 " of %" PRIu64
				       " calls are left out: they began before the recording "
				       "or did not return during it",
				       amount, amount + losses->amounts[PD_LOSS_CALLS]);
	case PD_LOSS_CALLS_LOST:
		return pd_format("%" PRIu64
				 " calls are left out, since records were lost while they "
				 "ran, and long ones are likeliest to be; record with a larger -m",
				 amount);
	default:
		return NULL;
	}
}

void pd_losses_warn(const char *name, const struct pd_loss_counters *losses)
{
	for (enum pd_loss loss = 0; loss < PD_LOSSES; loss++) {
		char *text = pd_loss_text(losses, loss);

		if (text)
			pd_warn("%s%s%s", name ? name : "", name ? ": " : "", text);
		free(text);
	}
}
