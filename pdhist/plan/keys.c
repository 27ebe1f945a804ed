#include "pdhist/plan/keys.h"

#include <stdlib.h>
#include <strings.h>

#include "common/base/message.h"

static const struct key_info {
	enum pd_key key;
	unsigned details;
	const char *alias;
	uint64_t needs; /* in sample_type */
	const char *otherwise;
} table[] = {
	{ .key = PD_KEY_COMM },
	{ .key = PD_KEY_PID, .alias = "tid" },
	{ .key = PD_KEY_TGID },
	{ .key = PD_KEY_DSO, .details = DETAIL_DSO },
	{ .key = PD_KEY_SYMBOL, .alias = "sym", .details = DETAIL_DSO | DETAIL_SYMBOL },
	{ .key = PD_KEY_PARENT },
	{ .key = PD_KEY_CPU,
	  .needs = PERF_SAMPLE_CPU,
	  .otherwise = "the samples carry no CPU number; record again with --sample-cpu or -a" },
	{ .key = PD_KEY_ADDR, .details = DETAIL_DSO | DETAIL_ADDR },
	{ .key = PD_KEY_SRCLINE, .details = DETAIL_DSO | DETAIL_FILE | DETAIL_LINE },
	{ .key = PD_KEY_SRCFILE, .details = DETAIL_DSO | DETAIL_FILE },
	{ .key = PD_KEY_TRACE },
	{ .key = PD_KEY_DSO_FROM, .details = DETAIL_DSO },
	{ .key = PD_KEY_DSO_TO, .details = DETAIL_DSO },
	{ .key = PD_KEY_SYMBOL_FROM, .alias = "sym_from", .details = DETAIL_DSO | DETAIL_SYMBOL },
	{ .key = PD_KEY_SYMBOL_TO, .alias = "sym_to", .details = DETAIL_DSO | DETAIL_SYMBOL },
	{ .key = PD_KEY_MISPREDICT },
	{ .key = PD_KEY_HOST },
};

void keys_add(struct keys *keys, enum pd_key key)
{
	if (!(keys->mask & 1U << key))
		keys->list[keys->count++] = key;
	keys->mask |= 1U << key;
}

void keys_give(const struct keys *keys, struct pd_hist *hist)
{
	hist->nr_keys = keys->count;
	memcpy(hist->keys, keys->list, sizeof(hist->keys));
}

unsigned keys_details(uint32_t mask, uint32_t flags)
{
	unsigned details = flags & PD_HIST_STACKS ? DETAIL_DSO | DETAIL_SYMBOL : 0;

	for (size_t n = 0; n < PD_COUNT(table); n++)
		if (mask & 1U << table[n].key)
			details |= table[n].details;
	return details;
}

uint32_t keys_from_details(unsigned details, uint32_t flags)
{
	uint32_t mask = 0;

	for (size_t n = 0; n < PD_COUNT(table); n++)
		if (table[n].details && !(table[n].details & ~details))
			mask |= 1U << table[n].key;
	return mask & ~(flags & PD_HIST_BRANCHES ? KEYS_FROM : KEYS_BRANCH);
}

static enum pd_key key_named(const char *name)
{
	struct pd_buffer valid = { 0 };

	for (size_t n = 0; n < PD_COUNT(table); n++)
		if (strcasecmp(name, pd_key_name(table[n].key)) == 0 ||
		    (table[n].alias && strcasecmp(name, table[n].alias) == 0))
			return table[n].key;
	if (strcmp(name, pd_key_name(PD_KEY_TIME)) == 0)
		pd_misuse("--sort time: that column comes with --interval or --samples");
	for (size_t n = 0; n < PD_COUNT(table); n++) {
		pd_put(&valid, " ", 1);
		pd_put(&valid, pd_key_name(table[n].key), strlen(pd_key_name(table[n].key)));
	}
	pd_misuse("--sort: '%s' is not a key; the keys are%.*s", name, (int)valid.size, valid.data);
}

struct keys keys_parse(const char *text)
{
	struct keys keys = { 0 };
	char *copy = pd_strdup(text), *rest;

	for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
		keys_add(&keys, key_named(name));
	free(copy);
	if (!keys.count)
		key_named("");
	return keys;
}

void keys_check(uint32_t mask, uint64_t sample_type)
{
	for (size_t n = 0; n < PD_COUNT(table); n++)
		if (mask & 1U << table[n].key && table[n].needs & ~sample_type)
			pd_fail("%s: %s", pd_key_name(table[n].key), table[n].otherwise);
}
