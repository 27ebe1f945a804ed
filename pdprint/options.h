/* The command line. */
#ifndef PDPRINT_OPTIONS_H
#define PDPRINT_OPTIONS_H

#include "common/options.h"
#include "pdprint/view.h"

struct options {
	struct pd_options common;
	const struct format *format;
	bool header;	/* show each recording's header */
	bool report;	/* show histograms */
	bool show_info; /* all of it */
	bool dump;	/* show each record */
	bool stats;
	bool threads; /* show each thread's counts */
	struct view_options view;
};

struct options options_parse(int argc, char *argv[]); /* exits 2 on misuse */

#endif
