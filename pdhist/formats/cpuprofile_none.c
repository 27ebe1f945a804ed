/* In place of cpuprofile_json.c, in a build without json-c. */
#include "pdhist/formats/formats.h"

static void refuse(struct byte_stream *s, struct profile *p)
{
	(void)p;
	pd_fail("%s: reading a .cpuprofile needs json-c; install libjson-c-dev, and build pd again",
		s->in->name);
}

const struct format cpuprofile_format = { .knows_start = format_is_json, .read = refuse };
