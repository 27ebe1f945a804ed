/*
 * list-exits BINARY [FUNCTION...]: where pdrecord would probe each function, or all of them, as
 * offsets from its start.  It works on a binary of either machine, and needs no privilege.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "pdrecord/elf/exits.h"

static void list(struct binary *b, const struct function *f)
{
	struct exits exits = exits_find(b, f->address);

	printf("%s:", f->name);
	if (exits.problem)
		printf(" %s", exits.problem);
	else
		printf(" entry+%" PRIu64, exits.entry - f->address);
	for (size_t n = 0; !exits.problem && n < exits.all.count; n++) {
		const struct exit *exit = &exits.all.items[n];
		const struct function *to = exit->to ? binary_function_at(b, exit->to) : NULL;

		printf(" %s%+" PRId64, exit->is_jump ? "jump" : "return",
		       (int64_t)(exit->address - f->address));
		if (exit->is_jump)
			printf(">%s", exit->import ? exit->import : to ? to->name : "?");
	}
	putchar('\n');
	exits_free(&exits);
}

int main(int argc, char *argv[])
{
	struct binary *b = argc > 1 ? binary_open(argv[1], "", argv[1]) : NULL;

	if (!b)
		return EXIT_FAILURE;
	binary_load(b);
	for (size_t n = 0; n < b->functions.count; n++) {
		const struct function *f = &b->functions.items[n];
		bool is_wanted = argc == 2 && !function_is_cold(f);

		for (int i = 2; i < argc; i++)
			is_wanted |= strcmp(argv[i], f->name) == 0;
		if (is_wanted && !(n && strcmp(f[-1].name, f->name) == 0))
			list(b, f);
	}
	binary_close(b);
	return EXIT_SUCCESS;
}
