#include "pdhist/symbol/kallsyms.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 20, LAST_SYMBOL_SIZE = 4096 };

/* Files in /proc have no size to go by. */
static bool read_text(struct pd_buffer *text, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = -1;

	while (fd >= 0 && size != 0) {
		size = read(fd, pd_extend(text, READ_SIZE), READ_SIZE);
		text->size -= READ_SIZE - (size > 0 ? (size_t)size : 0);
		if (size < 0)
			break;
	}
	if (fd >= 0)
		close(fd);
	pd_put(text, "\n", 1);
	return size == 0;
}

static uint64_t take_hex(char **text)
{
	uint64_t value = 0;

	for (unsigned c; c = (unsigned char)**text, c - '0' < 10 || (c | 0x20) - 'a' < 6; ++*text)
		value = value << 4 | ((c & 15) + 9 * (c >> 6));
	return value;
}

bool kallsyms_load(struct kallsyms *k, const char *path, const char *reference, struct symtab *tab)
{
	uint64_t any_address = 0;
	bool any_line = false;

	if (!read_text(&k->text, path))
		return false;

	char *line = (char *)k->text.data, *end = line + k->text.size;

	for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
	     line = newline + 1) {
		uint64_t address = take_hex(&line);

		*newline = 0;
		if (newline - line < 4 || line[0] != ' ' || line[2] != ' ' || strchr(line, '\t'))
			continue;

		char type = line[1], *name = line + 3;

		any_line = true;
		any_address |= address;
		if (name[0] == reference[0] && strcmp(name, reference) == 0)
			k->reference = address;
		if (address && (type == 'T' || type == 't' || type == 'W' || type == 'w'))
			symtab_add(tab, name, address, 0, UINT64_MAX,
				   type == 'T'	 ? SYMBOL_GLOBAL
				   : type == 't' ? SYMBOL_LOCAL
						 : SYMBOL_WEAK);
	}
	if (tab->symbols.count)
		tab->symbols.items[tab->symbols.count - 1].end =
		    tab->symbols.items[tab->symbols.count - 1].start + LAST_SYMBOL_SIZE;
	k->hidden = any_line && !any_address;
	return true;
}

void kallsyms_free(struct kallsyms *k)
{
	free(k->text.data);
	*k = (struct kallsyms){ 0 };
}
