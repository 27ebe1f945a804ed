/*
 * --short-names: write template arguments as <>.  A "<" opens arguments where it follows a name.
 * It does not in "operator<", in Rust's "<Cart as Debug>::fmt", or in the "<init>" and "<lambda>"
 * of other languages.
 */
#include <ctype.h>
#include <stdlib.h>

#include "pdprint/model/symbols.h"

static bool is_word(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

/* The length of the operator's name at p, such as "operator<<"; 0 if there is none. */
static size_t operator_length(const char *name, const char *p)
{
	static const char word[] = "operator";
	static const char *const signs[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=",
					     ">=",  "->",  "()",  "[]",	 "<",  ">" };
	const char *rest = p + sizeof(word) - 1;

	if (*p != *word || strncmp(p, word, sizeof(word) - 1) != 0 || (p > name && is_word(p[-1])))
		return 0;
	for (size_t n = 0; n < PD_COUNT(signs); n++)
		if (strncmp(rest, signs[n], strlen(signs[n])) == 0)
			return (size_t)(rest - p) + strlen(signs[n]);
	return (size_t)(rest - p) + strspn(rest, "+-*/%^&|~!=,");
}

/* What follows the arguments that open at p; NULL if they never close. */
static const char *skip_arguments(const char *name, const char *p)
{
	/* In parentheses, the signs may be those of an expression. */
	for (size_t depth = 0, parentheses = 0; *p; p++) {
		size_t length = operator_length(name, p);

		if (length)
			p += length - 1;
		else if (*p == '(')
			parentheses++;
		else if (parentheses)
			parentheses -= *p == ')';
		else if (*p == '<')
			depth++;
		else if (*p == '>' && p[-1] != '-' && !--depth)
			return p + 1;
	}
	return NULL;
}

static bool opens_arguments(const char *name, const char *p, const char *operator_end)
{
	if (*p != '<' || p == name)
		return false;
	if (p[-1] == ':')
		return p[1 + strspn(p + 1, "abcdefghijklmnopqrstuvwxyz")] != '>' &&
		       strncmp(p, "<impl ", 6) != 0;
	return is_word(p[-1]) || p[-1] == ']' || p == operator_end ||
	       (p - 1 == operator_end && p[-1] == ' ');
}

char *short_names_copy(const char *name)
{
	char *copy = pd_strdup(name), *out = copy;
	const char *p = name, *operator_end = NULL;

	while (*p) {
		size_t length = operator_length(name, p);

		if (length) {
			out = mempcpy(out, p, length);
			operator_end = p += length;
		} else if (opens_arguments(name, p, operator_end)) {
			const char *after = skip_arguments(name, p);

			if (!after)
				break;
			out = mempcpy(out, "<>", 2);
			p = after;
		} else {
			*out++ = *p++;
		}
	}
	memcpy(out, p, strlen(p) + 1);
	return copy;
}

void short_names_shorten(struct pd_buffer *b, size_t start)
{
	pd_put(b, "", 1);

	char *brief = short_names_copy((const char *)b->data + start);

	b->size = start;
	pd_put(b, brief, strlen(brief));
	free(brief);
}

static void shorten_string(struct pd_hist *h, uint32_t *shortened, uint32_t *string)
{
	if (!strchr(pd_hist_text(h, *string), '<'))
		return;
	if (!shortened[*string]) {
		char *brief = short_names_copy(pd_hist_text(h, *string));

		shortened[*string] = pd_hist_string(h, brief);
		free(brief);
	}
	*string = shortened[*string];
}

void short_names_apply(struct pd_hist *h)
{
	uint32_t *shortened = pd_alloc(h->strings.count, sizeof(*shortened));

	for (size_t n = 0; n < h->frames.count; n++)
		shorten_string(h, shortened, &h->frames.items[n].symbol);
	for (size_t n = 0; n < h->rows.count; n++)
		shorten_string(h, shortened, &h->rows.items[n].parent);
	free(shortened);
}
