#include "pdhist/report.h"

#include <stdlib.h>

#include "common/hist_wire.h"
#include "pdhist/merge.h"

static void write_header(struct report *report, const struct pd_meta *meta)
{
	struct pd_buffer header = { 0 };

	pd_put_meta(&header, meta);
	pd_write_records(report->out, header.data, header.size);
	free(header.data);
	report->host = pd_strdup(pd_feature_text(meta, PD_FEATURE_HOSTNAME));
}

static void begin(struct report *report, const struct pd_hist *first)
{
	report->begun = true;
	report->keys = report->opt->keys;
	for (size_t n = 0; !report->opt->keys.count && n < first->nr_keys; n++)
		if (first->keys[n] != PD_KEY_TIME)
			keys_add(&report->keys, first->keys[n]);
	pd_hist_init(&report->total);
	keys_give(&report->keys, &report->total);
	report->total.flags = first->flags & PD_HIST_BRANCHES;
}

static bool fits(const struct report *report, const char *name, const struct pd_hist *hist)
{
	uint32_t missing = report->keys.mask & ~merge_known_keys(hist);

	if ((hist->flags ^ report->total.flags) & PD_HIST_BRANCHES)
		pd_error("%s: left out, since branches and samples cannot be added together", name);
	else if (!(hist->flags & PD_HIST_STACKS) &&
		 (report->opt->stacks == CHOICE_YES || report->opt->children == CHOICE_YES))
		pd_error("%s: left out, since this histogram has no stacks; record with -g", name);
	else if (missing)
		pd_error(
		    "%s: left out, since this histogram was made without the key %s; count the "
		    "recording again with it, or --sort by fewer keys",
		    name, pd_key_name((enum pd_key)__builtin_ctz(missing)));
	else
		return true;
	return false;
}

static bool has_keys(const struct pd_hist *hist, const struct keys *keys)
{
	return hist->nr_keys == keys->count &&
	       memcmp(hist->keys, keys->list, keys->count * sizeof(*keys->list)) == 0;
}

void report_add(struct report *report, const struct pd_reader *in, struct pd_hist *hist,
		bool counted)
{
	const char *host = pd_feature_text(&in->meta, PD_FEATURE_HOSTNAME);
	bool first = !report->begun;

	if (!report->host)
		write_header(report, &in->meta);
	if (first)
		begin(report, hist);
	if (first && counted && has_keys(hist, &report->keys)) {
		pd_hist_free(&report->total);
		report->total = *hist;
		return;
	}
	if (fits(report, in->name, hist))
		merge(&report->total, hist, host, report->opt);
	else
		report->failed = true;
	if (strcmp(host, report->host) != 0)
		report->total.flags |= PD_HIST_HOSTS;
	pd_hist_free(hist);
}

bool report_finish(struct report *report)
{
	if (report->begun) {
		pd_hist_write(report->out, &report->total);
		pd_hist_free(&report->total);
	}
	free(report->host);
	return !report->failed;
}
