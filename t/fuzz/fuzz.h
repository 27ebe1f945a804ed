/* What the libFuzzer targets share. */
#pragma once

#include "common/stream/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size); /* each target defines it */

/* A descriptor of a file that holds the bytes; the caller closes it. */
int fuzz_file(const void *data, size_t size);

/* A reader of the bytes, or NULL if they are no recording. */
struct pd_reader *fuzz_reader(const void *data, size_t size);

/* A writer whose form (pipe or file, plain or compressed) follows from choice. */
struct pd_writer *fuzz_writer(size_t choice);

/* Read the ends of what a parser has lent, so that the sanitizer checks its bounds. */
void fuzz_touch(const void *data, size_t size);
void fuzz_touch_text(const char *text);
