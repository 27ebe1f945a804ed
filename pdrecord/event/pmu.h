/* The machine's sources of events, as sysfs describes them. */
#pragma once

#include <linux/perf_event.h>

#include "pdrecord/system/id_set.h"
#include "pdrecord/system/machine.h"

struct pmu {
	char *name;
	uint32_t type;
	struct id_set cpus; /* empty if it does not say */
	bool is_core;	    /* it counts hardware events on those CPUs */
	bool cpu_only;	    /* it knows no tasks */
};

struct pmus {
	PD_ARRAY(struct pmu) all; /* by name */
	size_t core_types;	  /* 0 unless there are several */
};

struct pmus pmus_load(void);
void pmus_free(struct pmus *pmus);
const struct pmu *pmus_find(const struct pmus *pmus, const char *name); /* or NULL */
const struct pmu *pmus_core(const struct pmus *pmus, size_t n); /* NULL unless n < core_types */
const struct pmu *pmus_first_core(const struct pmus *pmus);	/* NULL if there are no counters */
bool pmu_is_processor(const struct pmu *pmu);			/* it is a core's */

/* Whether the name means that PMU: "imc" and "uncore_imc" both mean uncore_imc_0 too. */
bool pmu_answers_to(const struct pmu *pmu, const char *name);

char *pmu_cpu_list(const struct pmu *pmu); /* a core type's, or NULL; the caller frees it */
struct names pmu_aliases(const struct pmu *pmu);
struct names pmu_fields(const struct pmu *pmu);

/* The line in the file of an alias (of any case) plus suffix, or NULL.  The caller frees it. */
char *pmu_alias(const struct pmu *pmu, const char *name, const char *suffix);

enum field_result { FIELD_SET, FIELD_UNKNOWN, FIELD_TOO_BIG, FIELD_UNUSABLE };

/* Put value in the bits that the PMU's format gives that field; *max is the most they hold. */
enum field_result pmu_set_field(const struct pmu *pmu, const char *field, uint64_t value,
				struct perf_event_attr *attr, uint64_t *max);
