/* Finding CPython in a process, by its maps and the symbols of its program or its libpython. */
#include "pdrecord/python/python.h"

#include <stdio.h>

#include "pdrecord/remote/symbols.h"

enum symbol { RUNTIME, CODE_TYPE, LOOP, VERSION, NEW_IN_3_10, NEW_IN_3_9, SYMBOL_COUNT };

static const char *const names[SYMBOL_COUNT] = {
	"_PyRuntime", "PyCode_Type", "_PyEval_EvalFrameDefault",
	"Py_Version", "PyIter_Send", "PyCMethod_New",
};

struct search {
	struct remote_thread thread;
	uint64_t addresses[SYMBOL_COUNT], loop_size;
	bool narrow, musl;
	int error; /* of a libpython that could not be opened */
};

/* The first definition holds: a program may have its own copy of a library's variable. */
static void take_symbol(void *search, const struct remote_symbol *symbol)
{
	struct search *s = search;

	if (symbol->name[*symbol->name == '_'] != 'P')
		return;
	for (enum symbol which = 0; which < SYMBOL_COUNT; which++) {
		if (s->addresses[which] || strcmp(symbol->name, names[which]) != 0)
			continue;
		s->addresses[which] = symbol->address;
		s->loop_size = which == LOOP ? symbol->size : s->loop_size;
		s->narrow = symbol->is_32_bit;
	}
}

static void scan_map(void *search, const struct maps *maps, const struct pd_mmap *map)
{
	struct search *s = search;
	const char *base = basename(map->filename);
	bool likely = strncmp(base, "python", 6) == 0 || strncmp(base, "libpython", 9) == 0;

	s->musl |= strncmp(base, "ld-musl", 7) == 0;
	if (s->addresses[LOOP] || (!likely && !maps_is_program(maps, map)))
		return;
	if (!remote_symbols_walk(maps, map, likely, ".PyRuntime", take_symbol, s) && likely)
		s->error = errno;
}

static struct runtime_search unreadable(void)
{
	return (struct runtime_search){ .presence =
					    remote_was_denied() ? RUNTIME_DENIED : RUNTIME_ABSENT };
}

/* Before 3.11 no variable holds it.  0 stands for one before 3.9. */
static uint32_t version_of(const struct search *s)
{
	uint64_t version = s->addresses[NEW_IN_3_10]  ? 0x030a00f0
			   : s->addresses[NEW_IN_3_9] ? 0x030900f0
						      : 0;

	if (s->addresses[VERSION])
		remote_read(s->thread, s->addresses[VERSION], &version, sizeof(version));
	return (uint32_t)version;
}

static struct runtime_search unknown(const struct search *s, uint32_t version)
{
	const char *kind = s->narrow ? ", 32-bit" : s->musl ? ", on musl" : "";
	char number[32] = "older than 3.9";

	if (version)
		snprintf(number, sizeof(number), "%u.%u", version >> 24, version >> 16 & 0xff);
	return (struct runtime_search){
		RUNTIME_UNKNOWN,
		.problem = pd_format("runs a Python (%s%s) whose frames cannot be read; --python "
				     "knows 64-bit releases of CPython from 3.%d to 3.14",
				     number, kind, s->musl ? 11 : 9)
	};
}

struct runtime_search py_locate(struct remote_thread thread)
{
	struct search s = { .thread = thread };
	unsigned char table[PY_TABLE_SIZE] = { 0 };

	if (!remote_code_walk(thread, scan_map, &s))
		return unreadable();
	if (!s.addresses[LOOP] && s.error)
		return (struct runtime_search){
			RUNTIME_UNKNOWN,
			.problem =
			    pd_format("shows no Python frames: cannot open its libpython: %s",
				      strerror(s.error))
		};
	if (!s.addresses[LOOP] || !s.addresses[CODE_TYPE])
		return (struct runtime_search){ .presence = RUNTIME_ABSENT };
	if (!s.addresses[RUNTIME])
		return unknown(&s, 0);

	struct py_image image = { .runtime = s.addresses[RUNTIME],
				  .code_type = s.addresses[CODE_TYPE],
				  .loop = s.addresses[LOOP],
				  .loop_size = s.loop_size };
	uint32_t version = version_of(&s);

	if (!remote_read(thread, image.runtime, table, sizeof(table)))
		return unreadable();
	if (s.narrow || !py_layout_of(&image.layout, version, table) ||
	    (s.musl && !image.layout.at[STATE_TID]))
		return unknown(&s, version);
	return (struct runtime_search){ RUNTIME_FOUND, .process = memcpy(pd_alloc(1, sizeof(image)),
									 &image, sizeof(image)) };
}
