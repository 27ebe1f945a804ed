#include "pdrecord/elf/usdt.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/record/cursor.h"

enum { NOTE_MARK = 3 };

static const char *take_text(struct pd_cursor *c)
{
	return pd_take(c, strnlen((const char *)c->pos, (size_t)(c->end - c->pos)) + 1, 1);
}

/* A note says where .stapsdt.base was when it was written, in case the file was moved since. */
struct usdt_probes usdt_probes_of(const struct binary *b)
{
	Elf_Data *data = elf_getdata(binary_section(b->elf, ".note.stapsdt"), NULL);
	struct usdt_probes usdts = { 0 };
	GElf_Shdr base;
	GElf_Nhdr note;
	bool has_base = gelf_getshdr(binary_section(b->elf, ".stapsdt.base"), &base);

	for (size_t at = 0, name, body;
	     data && (at = gelf_getnote(data, at, &note, &name, &body));) {
		struct pd_cursor c = pd_cursor_of((char *)data->d_buf + body, note.n_descsz);
		struct usdt_probe usdt = { .address = pd_u64(&c) };
		uint64_t written = pd_u64(&c), shift = has_base ? base.sh_addr - written : 0;

		usdt.address += shift;
		usdt.semaphore = pd_u64(&c);
		usdt.semaphore += usdt.semaphore ? shift : 0;
		usdt.provider = take_text(&c);
		usdt.name = take_text(&c);
		usdt.arguments = take_text(&c);
		if (note.n_type == NOTE_MARK && !c.overrun && binary_offset(b, usdt.address, PF_X))
			*PD_PUSH(usdts) = usdt;
	}
	return usdts;
}

/* The kernel's name for the whole register of which that is the low part; false if it has none. */
static bool name_register(const char *name, char whole[8])
{
	static const char *const old[] = { "ax", "bx", "cx", "dx", "si", "di", "bp", "sp" };
	const char *stem = name + (*name == 'r' || *name == 'e');

	if (strchr("rxw", *name) && *name && isdigit((unsigned char)name[1]))
		return snprintf(whole, 8, "%c%ld", *name == 'r' ? 'r' : 'x',
				strtol(name + 1, NULL, 10)) < 8;
	for (size_t i = 0; i < PD_COUNT(old); i++)
		if (strncmp(stem, old[i], 2) == 0 || (i < 4 && *name == *old[i] && name[1] == 'l'))
			return strlcpy(whole, old[i], 8);
	return false;
}

/*
 * "name", "name+8" or "8+name", before "(%rip)".  The kernel's own "@+OFFSET" gives 0 on some 6.1.
 */
static char *fetch_variable(const struct binary *b, const struct usdt_probe *usdt, const char *text)
{
	char *name;
	int64_t offset = strtoll(text, &name, 0);

	name += *name == '+';

	size_t length = strcspn(name, "+-(");
	char *symbol = pd_format("%.*s", (int)length, name);
	uint64_t address = binary_variable(b, symbol);

	free(symbol);
	offset += strtoll(name + length, NULL, 0);
	return address
		   ? pd_format("%+" PRId64 "(%%ip)", (int64_t)(address - usdt->address) + offset)
		   : NULL;
}

/* An operand as the assembler of x86-64 or arm64 takes it. */
static char *fetch_of(const struct binary *b, const struct usdt_probe *usdt, const char *text)
{
	char name[8], whole[8], after = 0, *end;
	long long number = strtoll(text + (*text == '$'), &end, 0);

	if (strstr(text, "(%rip)"))
		return fetch_variable(b, usdt, text);
	if (!*end && end > text)
		return pd_format("\\%lld", number);
	if (sscanf(end, "(%%%7[a-z0-9]%c", name, &after) == 2 && after == ')')
		return name_register(name, whole) ? pd_format("%+lld(%%%s)", number, whole) : NULL;
	if (sscanf(text, "[%7[a-z0-9]", name) == 1) {
		const char *rest = text + 1 + strlen(name);

		number = strtoll(rest + strspn(rest, ", #"), &end, 0);
		return *end == ']' && name_register(name, whole)
			   ? pd_format("%+lld(%%%s)", number, whole)
			   : NULL;
	}
	return !strchr(text, '(') && name_register(text + (*text == '%'), whole)
		   ? pd_format("%%%s", whole)
		   : NULL;
}

static size_t argument_length(const char *text)
{
	size_t length = strcspn(text, " [");

	return text[length] == '[' ? strcspn(text, "]") + (strchr(text, ']') != NULL) : length;
}

/* Each is "SIZE@OPERAND", and spaces part them. */
char *usdt_argument(const struct binary *b, const struct usdt_probe *usdt, int n, int *size)
{
	const char *at = usdt->arguments;

	while (n--) {
		at += argument_length(at);
		at += strspn(at, " ");
	}

	char *text = pd_format("%.*s", (int)argument_length(at), at), *end;
	long bytes = strtol(text, &end, 10);
	bool sized =
	    *end == '@' && bytes >= -8 && bytes <= 8 && bytes && !(labs(bytes) & (labs(bytes) - 1));
	char *fetch = sized ? fetch_of(b, usdt, end + 1) : NULL;

	*size = sized ? (int)bytes : *text ? 8 : 0;
	free(text);
	return fetch;
}
