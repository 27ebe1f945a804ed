#include "common/binary/javascript.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>

#include "common/base/memory.h"

char *pd_js_path(const char *url)
{
	bool is_file = strncmp(url, "file://", 7) == 0;
	char *path = pd_strdup(is_file ? url + 7 : url), *to = path;

	for (const char *at = path; *at; at++) {
		if (is_file && *at == '%' && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2])) {
			*to++ = (char)strtol((char[]){ at[1], at[2], 0 }, NULL, 16);
			at += 2;
		} else {
			*to++ = *at;
		}
	}
	*to = '\0';
	if (strncmp(path, "data:", 5) == 0) /* the rest is the source itself */
		path[strcspn(path, ",")] = '\0';
	return path;
}

char *pd_js_symbol(const char *name, const char *path)
{
	return pd_format("js::%s:%s", *name ? name : "(anonymous)", path);
}

char *pd_js_variant(int64_t line, int64_t column)
{
	return pd_format(" (%" PRId64 ":%" PRId64 ")", line, column);
}
