/* The symbols that Android's simpleperf puts in its recordings, so that no binaries are needed. */
#pragma once

#include "common/record/meta.h"
#include "pdhist/elf/binary.h"
#include "pdhist/model/dsos.h"

enum { FEATURE_SIMPLEPERF_FILES = 128, FEATURE_SIMPLEPERF_FILES_2 = 132 };

enum embedded {
	EMBEDDED_NONE,
	EMBEDDED_ELF, /* at an ELF file's own addresses, so that file may add more */
	EMBEDDED_OTHER,
};

/* Give b the symbols that the recording has for dso, and the bias for their addresses. */
enum embedded simpleperf_load(const struct pd_meta *meta, const struct dso *dso, struct binary *b);

/* Warn, once, if some of them are damaged.  simpleperf_load() leaves those out. */
void simpleperf_check(const struct pd_meta *meta, const char *input);
