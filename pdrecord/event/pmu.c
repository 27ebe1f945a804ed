#include "pdrecord/event/pmu.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#define DEVICES "/sys/bus/event_source/devices"

static char *read_line(const char *pmu, const char *folder, const char *file, const char *suffix)
{
	char *path = pd_format(DEVICES "/%s/%s%s%s", pmu, folder, file, suffix);
	char *line = machine_line(path);

	free(path);
	return line;
}

static bool read_cpus(struct pmu *pmu, const char *file)
{
	char *list = read_line(pmu->name, "", file, "");
	bool found = list && id_set_add_cpus(&pmu->cpus, list);

	free(list);
	return found;
}

struct pmus pmus_load(void)
{
	struct names names = machine_list(DEVICES, "*");
	struct pmus pmus = { 0 };

	for (size_t i = 0; i < names.count; i++) {
		char *type = read_line(names.items[i], "", "type", "");

		if (!type)
			continue;

		struct pmu pmu = { .name = pd_strdup(names.items[i]),
				   .type = (uint32_t)strtoul(type, NULL, 10) };

		pmu.is_core = read_cpus(&pmu, "cpus");
		pmu.cpu_only = !pmu.is_core && read_cpus(&pmu, "cpumask");
		pmus.core_types += pmu.is_core;
		*PD_PUSH(pmus.all) = pmu;
		free(type);
	}
	if (pmus.core_types == 1)
		pmus.core_types = 0;
	names_free(&names);
	return pmus;
}

void pmus_free(struct pmus *pmus)
{
	for (size_t i = 0; i < pmus->all.count; i++) {
		free(pmus->all.items[i].name);
		free(pmus->all.items[i].cpus.items);
	}
	free(pmus->all.items);
}

const struct pmu *pmus_find(const struct pmus *pmus, const char *name)
{
	for (size_t i = 0; i < pmus->all.count; i++)
		if (strcmp(pmus->all.items[i].name, name) == 0)
			return &pmus->all.items[i];
	return NULL;
}

const struct pmu *pmus_core(const struct pmus *pmus, size_t n)
{
	const struct pmu *pmu = pmus->all.items;

	if (n >= pmus->core_types)
		return NULL;
	while (!pmu->is_core || n--)
		pmu++;
	return pmu;
}

bool pmu_is_processor(const struct pmu *pmu)
{
	return pmu->is_core || pmu->type == PERF_TYPE_RAW;
}

const struct pmu *pmus_first_core(const struct pmus *pmus)
{
	for (size_t i = 0; i < pmus->all.count; i++)
		if (pmu_is_processor(&pmus->all.items[i]))
			return &pmus->all.items[i];
	return NULL;
}

static bool is_instance(const char *whole, const char *name)
{
	if (fnmatch(name, whole, 0) == 0)
		return true;
	if (strncmp(whole, name, strlen(name)) != 0)
		return false;
	whole += strlen(name);
	return whole[0] == '_' && whole[1] && !whole[1 + strspn(whole + 1, "0123456789")];
}

bool pmu_answers_to(const struct pmu *pmu, const char *name)
{
	return is_instance(pmu->name, name) ||
	       (strncmp(pmu->name, "uncore_", 7) == 0 && is_instance(pmu->name + 7, name));
}

/* Beside an alias stand files such as NAME.unit, which are left out. */
static struct names list_folder(const struct pmu *pmu, const char *folder)
{
	char *path = pd_format(DEVICES "/%s/%s", pmu->name, folder);
	struct names names = machine_list(path, "*");
	size_t kept = 0;

	for (size_t i = 0; i < names.count; i++) {
		if (strchr(names.items[i], '.'))
			free(names.items[i]);
		else
			names.items[kept++] = names.items[i];
	}
	names.count = kept;
	free(path);
	return names;
}

char *pmu_cpu_list(const struct pmu *pmu)
{
	return read_line(pmu->name, "", "cpus", "");
}

struct names pmu_aliases(const struct pmu *pmu)
{
	return list_folder(pmu, "events");
}

struct names pmu_fields(const struct pmu *pmu)
{
	return list_folder(pmu, "format");
}

char *pmu_alias(const struct pmu *pmu, const char *name, const char *suffix)
{
	struct names aliases = pmu_aliases(pmu);
	char *line = NULL;

	for (size_t i = 0; !line && i < aliases.count; i++)
		if (strcasecmp(aliases.items[i], name) == 0)
			line = read_line(pmu->name, "events/", aliases.items[i], suffix);
	names_free(&aliases);
	return line;
}

/* A format reads "config1:0-7,32-35".  Gives the word and its bits, or NULL. */
static __u64 *parse_format(const char *format, struct perf_event_attr *attr, struct id_set *bits)
{
	const char *colon = strchr(format, ':');

	if (!colon || !id_set_add_cpus(bits, colon + 1) || bits->items[bits->count - 1] > 63)
		return NULL;
	return strncmp(format, "config:", 7) == 0    ? &attr->config
	       : strncmp(format, "config1:", 8) == 0 ? &attr->config1
	       : strncmp(format, "config2:", 8) == 0 ? &attr->config2
						     : NULL;
}

enum field_result pmu_set_field(const struct pmu *pmu, const char *field, uint64_t value,
				struct perf_event_attr *attr, uint64_t *max)
{
	char *format = read_line(pmu->name, "format/", field, "");
	struct id_set bits = { 0 };

	if (!format)
		return FIELD_UNKNOWN;

	__u64 *word = parse_format(format, attr, &bits);

	*max = bits.count < 64 ? (UINT64_C(1) << bits.count) - 1 : UINT64_MAX;
	for (size_t i = 0; word && i < bits.count; i++)
		*word = (*word & ~(UINT64_C(1) << bits.items[i])) | (value >> i & 1)
									<< bits.items[i];
	free(bits.items);
	free(format);
	return !word ? FIELD_UNUSABLE : value > *max ? FIELD_TOO_BIG : FIELD_SET;
}
