#include "pdrecord/system/syscall.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/cli/options.h"

void syscalls_add(struct id_set *numbers, const char *const lists[], size_t count, bool is_32_bit)
{
	for (size_t i = 0; i < count; i++)
		if (!lists[i])
			return;
	for (size_t i = 0; i < count; i++) {
		char *list = pd_strdup(lists[i]), *rest = list;

		for (const char *name; (name = strsep(&rest, ","));) {
			int number = isdigit((unsigned char)*name)
					 ? (int)pd_parse_number("--syscalls", name, 0, INT_MAX)
					 : syscall_number(name, is_32_bit);

			if (number >= 0)
				id_set_add(numbers, number);
			if (strstr(name, "sigreturn")) /* which forgets its number as it returns */
				id_set_add(numbers, -1);
		}
		free(list);
	}
}
