/* The scripts, styles and markup of this folder, which the build turns into strings. */
#pragma once

extern const char calls_js[], flame_js[], search_js[], flame_css[]; /* for both formats */
extern const char svg_css[], svg_js[];
extern const char page_html[], page_css[], page_js[], table_js[];
extern const char columns_js[], lines_js[], pane_js[], report_js[], state_js[], tallies_js[];
extern const char source_js[], timeline_js[];
