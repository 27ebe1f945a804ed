#include "pdhist/query/keys.h"

#include <stdlib.h>
#include <strings.h>

#include "common/base/message.h"
#include "common/record/field.h"

/* The keys that not every recording can give. */
static const struct need {
	uint64_t fields; /* in sample_type */
	const char *otherwise;
} needs[PD_KEYS] = {
	[PD_KEY_CPU] = { PERF_SAMPLE_CPU,
			 "the samples carry no CPU number; record again with --sample-cpu or -a" },
	[PD_KEY_MEM] = { PERF_SAMPLE_DATA_SRC,
			 "the samples carry no data source; use perf mem record, or Arm SPE" },
	[PD_KEY_SYMBOL_DADDR] = { PERF_SAMPLE_ADDR,
				  "the samples carry no data address; record again with -d" },
};

static unsigned details_of(size_t key)
{
	static const unsigned by_type[] = {
		[PD_TYPE_OBJECT] = DETAIL_DSO,
		[PD_TYPE_FUNCTION] = DETAIL_DSO | DETAIL_SYMBOL,
		[PD_TYPE_ADDRESS] = DETAIL_DSO | DETAIL_ADDR,
		[PD_TYPE_LINE] = DETAIL_DSO | DETAIL_FILE | DETAIL_LINE,
		[PD_TYPE_FILE] = DETAIL_DSO | DETAIL_FILE,
		[PD_TYPE_TIME] = 0,
	};

	return by_type[pd_keys[key].type];
}

void keys_add(struct keys *keys, enum pd_key key)
{
	if (!(keys->mask & 1U << key))
		keys->list[keys->count++] = key;
	keys->mask |= 1U << key;
}

void keys_copy_to(const struct keys *keys, struct pd_hist *hist)
{
	hist->nr_keys = keys->count;
	memcpy(hist->keys, keys->list, sizeof(hist->keys));
}

unsigned keys_details(uint32_t mask, uint32_t flags)
{
	unsigned details = flags & PD_HIST_STACKS ? DETAIL_DSO | DETAIL_SYMBOL : 0;

	for (size_t key = 0; key < PD_KEYS; key++)
		if (mask & 1U << key)
			details |= details_of(key);
	return details;
}

uint32_t keys_from_details(unsigned details, uint32_t flags)
{
	uint32_t mask = 0;

	for (size_t key = 0; key < PD_KEYS; key++)
		if (details_of(key) && !(details_of(key) & ~details))
			mask |= 1U << key;
	return mask & ~(flags & PD_HIST_BRANCHES ? KEYS_FROM : KEYS_BRANCH);
}

char *keys_list(size_t width)
{
	struct pd_buffer text = { 0 };

	for (size_t key = 0, line = 0; key < PD_KEYS; key++) {
		const char *name =
		    key == PD_KEY_FIELD1 ? PD_FIELD_PREFIX "FIELD" : pd_keys[key].name;

		if (key == PD_KEY_TIME ||
		    (key != PD_KEY_FIELD1 && pd_key_is_field((enum pd_key)key)))
			continue;
		if (text.size - line + 1 + strlen(name) > width) {
			pd_put(&text, "\n ", 2);
			line = text.size;
		}
		pd_put(&text, " ", 1);
		pd_put(&text, name, strlen(name));
	}
	pd_put(&text, "", 1);
	return (char *)text.data;
}

static enum pd_key key_named(const char *name)
{
	if (strcmp(name, pd_keys[PD_KEY_TIME].name) == 0)
		pd_misuse(
		    "--sort time: leave that key out; --interval and --samples add its column");
	if (strncmp(name, PD_FIELD_PREFIX, strlen(PD_FIELD_PREFIX)) == 0) {
		enum pd_key key = pd_field_key(name + strlen(PD_FIELD_PREFIX));

		if (key == PD_KEYS)
			pd_misuse("--sort %s: expected FIELD or FIELD:TYPE, in at most three such "
				  "keys; the types are " PD_FIELD_TYPES,
				  name);
		return key;
	}
	for (size_t key = 0; *name && key < PD_KEYS; key++)
		if (key != PD_KEY_TIME && !pd_key_is_field((enum pd_key)key) &&
		    (strcasecmp(name, pd_keys[key].name) == 0 ||
		     strcasecmp(name, pd_keys[key].alias) == 0))
			return (enum pd_key)key;

	char *valid = keys_list(SIZE_MAX);

	pd_error("--sort: '%s' is not a key; the keys are%s", name, valid);
	free(valid);
	exit(PD_EXIT_MISUSE);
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
	for (size_t key = 0; key < PD_KEYS; key++)
		if (mask & 1U << key && needs[key].fields & ~sample_type)
			pd_fail("%s: %s", pd_keys[key].name, needs[key].otherwise);
}
