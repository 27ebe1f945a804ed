#include "common/base/utf8.h"

size_t pd_utf8_length(const char *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *p = (const unsigned char *)text;

	if (*p < 0xc0 || *p >= 0xf8)
		return *p < 0x80;

	size_t length = *p < 0xe0 ? 2 : *p < 0xf0 ? 3 : 4;
	uint32_t code = *p & (0x7fU >> length);

	for (size_t n = 1; n < length; n++) {
		if ((p[n] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (p[n] & 0x3fU);
	}
	return code < least[length] || code > 0x10ffff || code >> 11 == 0xd800 >> 11 ? 0 : length;
}

void pd_put_character(struct pd_buffer *out, uint32_t character)
{
	unsigned more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
	unsigned char *p = pd_extend(out, 1 + more);

	*p++ = (unsigned char)(more ? 0xff80u >> more | character >> 6 * more : character);
	while (more--)
		*p++ = (unsigned char)(0x80 | (character >> 6 * more & 0x3f));
}

void pd_put_utf16(struct pd_buffer *out, const uint16_t *units, size_t count)
{
	for (size_t n = 0; n < count; n++) {
		uint32_t character = units[n];

		if (character >> 10 == 0xd800 >> 10 && n + 1 < count &&
		    units[n + 1] >> 10 == 0xdc00 >> 10)
			character = 0x10000 + ((character & 0x3ff) << 10 | (units[++n] & 0x3ff));
		pd_put_character(out, character);
	}
}

/* The length of the character at p if it may be shown as it is, else 0. */
static size_t printable_length(const unsigned char *p)
{
	if (*p < 0x80)
		return *p >= ' ' && *p != 0x7f && *p != '\\';

	size_t length = pd_utf8_length((const char *)p);
	bool c1 = length == 2 && p[0] == 0xc2 && p[1] < 0xa0;
	/* U+2028 to U+202E and U+2066 to U+2069 break lines or reorder them. */
	bool layout = length == 3 && p[0] == 0xe2 &&
		      ((p[1] == 0x80 && p[2] >= 0xa8 && p[2] <= 0xae) ||
		       (p[1] == 0x81 && p[2] >= 0xa6 && p[2] <= 0xa9));

	return c1 || layout ? 0 : length;
}

void pd_put_escaped(struct pd_buffer *out, const char *text)
{
	static const char digits[] = "0123456789abcdef";

	for (const unsigned char *p = (const unsigned char *)text;; p++) {
		const unsigned char *start = p;

		for (size_t length; (length = printable_length(p));)
			p += length;
		pd_put(out, start, (size_t)(p - start));
		if (!*p)
			return;
		if (*p == '\t' || *p == '\n' || *p == '\\')
			pd_put(out, *p == '\t' ? "\\t" : *p == '\n' ? "\\n" : "\\\\", 2);
		else
			pd_put(out, (char[]){ '\\', 'x', digits[*p >> 4], digits[*p & 15] }, 4);
	}
}
