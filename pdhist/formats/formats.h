/* Other tools' profiles.  Each format is a file here, and a line in the table of formats.c. */
#pragma once

#include "pdhist/formats/byte_stream.h"
#include "pdhist/formats/profile.h"

struct format {
	/* A text format has the first, for one line; any other the second, for the first bytes. */
	bool (*knows_line)(char *line);
	bool (*knows_start)(struct pd_cursor start);

	void (*read)(struct byte_stream *s, struct profile *p);
};

extern const struct format cpuprofile_format, folded_format, perf_script_format, pprof_format;

/* Add an input that is no recording to the report.  False, after a message, if it is no profile. */
bool formats_read(struct pd_reader *in, struct report *report);

/* Whether it begins as a JSON object does.  A folded stack may begin with a brace too: "{main}". */
bool format_is_json(struct pd_cursor start);

static inline bool format_is_comment(const char *line)
{
	return line[0] == '#' && (!line[1] || line[1] == ' ');
}
