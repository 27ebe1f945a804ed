#include "pdhist/keys.h"

#include <stdlib.h>
#include <strings.h>

#include "common/message.h"

static const struct key_info {
	enum pd_key key;
	const char *alias;
	unsigned details;
	uint64_t needs; /* in sample_type */
	const char *otherwise;
} table[] = {
	{ .key = PD_KEY_COMM },
	{ .key = PD_KEY_PID, .alias = "tid" },
	{ .key = PD_KEY_TGID },
	{ .key = PD_KEY_DSO, .details = DETAIL_DSO },
	{ .key = PD_KEY_SYMBOL, .alias = "sym", .details = DETAIL_DSO | DETAIL_SYMBOL },
	{ .key = PD_KEY_SRCLINE, .details = DETAIL_DSO | DETAIL_FILE | DETAIL_LINE },
	{ .key = PD_KEY_SRCFILE, .details = DETAIL_DSO | DETAIL_FILE },
	{ .key = PD_KEY_CPU,
	  .needs = PERF_SAMPLE_CPU,
	  .otherwise = "the samples carry no CPU number; record again with --sample-cpu or -a" },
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

void keys_check(const struct keys *keys, const struct pd_meta *meta)
{
	uint64_t fields = 0;

	for (size_t n = 0; n < meta->events.count; n++)
		fields |= meta->events.items[n]->attr.sample_type;
	for (size_t n = 0; n < PD_COUNT(table); n++)
		if (keys->mask & 1U << table[n].key && table[n].needs & ~fields)
			pd_fail("--sort %s: %s", pd_key_name(table[n].key), table[n].otherwise);
}
