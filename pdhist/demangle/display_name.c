#include "pdhist/demangle/display_name.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

#include "common/base/memory.h"

/* The character that "$XX" at text stands for, or 0. */
static char escaped(const char *text)
{
	if (text[0] != '$' || !isxdigit((unsigned char)text[1]) ||
	    !isxdigit((unsigned char)text[2]))
		return 0;
	return (char)strtol((char[]){ text[1], text[2], 0 }, NULL, 16);
}

/*
 * Such as "Shop.price_271", for the caller to free; NULL if the symbol is not OCaml's.  The
 * compiler puts "caml" before a module's name, writes "__" for a dot, and "$XX" for any other sign.
 */
static char *ocaml_name(const char *symbol)
{
	static const char prefix[] = "caml";
	struct pd_buffer name = { 0 };

	if (strncmp(symbol, prefix, strlen(prefix)) != 0 ||
	    !isupper((unsigned char)symbol[strlen(prefix)]))
		return NULL;
	for (const char *at = symbol + strlen(prefix); *at;) {
		bool dot = strncmp(at, "__", 2) == 0;
		char sign = escaped(at);

		pd_put(&name, dot ? "." : sign ? &sign : at, 1);
		at += dot ? 2 : sign ? 3 : 1;
	}
	pd_put_zeros(&name, 1);
	return (char *)name.data;
}

static char *plain_name(const char *symbol)
{
	char *name = ocaml_name(symbol);

	return name ? name : demangle(symbol, false);
}

static char *bare_name(const char *symbol, unsigned flags)
{
	const char *at = flags & DISPLAY_UNVERSIONED && symbol[0] ? strchr(symbol + 1, '@') : NULL;
	char *plain_symbol = pd_strdup(symbol);

	if (at)
		plain_symbol[at - symbol] = 0;

	char *plain = flags & DISPLAY_DEMANGLED ? plain_name(plain_symbol) : NULL;
	char *name = plain ? plain : plain_symbol;

	free(plain ? plain_symbol : NULL);
	if (!at || strcmp(at, "@plt") != 0)
		return name;

	char *stub = pd_format("%s@plt", name);

	free(name);
	return stub;
}

struct display_name display_name_of(const char *symbol, unsigned flags)
{
	struct display_name s = { .name = bare_name(symbol, flags) };

	if (!(flags & DISPLAY_PARAMETERS) || symbol[0] != '_' || strcmp(s.name, symbol) == 0)
		return s;

	char *full = flags & DISPLAY_DEMANGLED ? demangle(symbol, true) : NULL;
	const char *name = full ? strstr(full, s.name) : NULL;

	s.parameters = pd_strdup(name ? name + strlen(s.name) : "");
	free(full);
	return s;
}
