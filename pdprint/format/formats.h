/* The formats for scripts. */
#pragma once

#include "pdprint/output/printer.h"

extern const struct format tsv_format, csv_format, json_format, folded_format, pprof_format;

/* Print a histogram as rows of named fields, for tsv, csv and json. */
void fields_histogram(struct printer *p, const struct pd_hist *h);

escape_fn folded_escape; /* as pd_put_escaped(), and a semicolon becomes a colon */

/* Append data, compressed as pprof wants it.  Exits 1 if pd was built without zlib. */
void put_gzipped(struct pd_buffer *out, const struct pd_buffer *data);
