/* What a recording calls the kernel and its modules, and whether that kernel is running. */
#pragma once

#include "common/binary/recorded.h"

#define PD_KERNEL_NAME "[kernel.kallsyms]"
#define PD_KERNEL_NOTES "/sys/kernel/notes"

/* For a path of the kernel's that is mapped or listed: whether it is the image, not a module. */
bool pd_is_kernel_image(const char *path);

/* "a_b" for "/lib/a-b.ko.xz", for the caller to free; NULL if path is no module's file. */
char *pd_module_name(const char *path);

enum pd_match { PD_DIFFERS, PD_UNKNOWN, PD_SAME };

/* By the recorded id if there is one, else by the release and the host. */
enum pd_match pd_compare_kernel(const struct pd_meta *meta, const struct pd_build_id *recorded);
