#include "pdrecord/probe/registers.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/call_probe.h"
#include "common/record/field.h"

static const struct convention {
	uint16_t machine;
	const char *arguments[PD_CALL_RETVAL], *result, *caller, *saved[PD_SAVED_REGISTERS];
} conventions[] = {
	{ EM_X86_64,
	  { "%di", "%si", "%dx", "%cx", "%r8", "%r9" },
	  "%ax",
	  "+0(%sp)",
	  { "%bx", "%bp", "%r12", "%r13", "%r14", "%r15" } },
	{ EM_AARCH64,
	  { "%x0", "%x1", "%x2", "%x3", "%x4", "%x5" },
	  "%x0",
	  "%x30",
	  { "%x19", "%x20", "%x21", "%x22", "%x23", "%x29" } },
};

static const struct convention *convention_of(const struct binary *b)
{
	for (size_t i = 0; i < PD_COUNT(conventions); i++)
		if (b->header.e_machine == conventions[i].machine &&
		    b->header.e_ident[EI_CLASS] == ELFCLASS64)
			return &conventions[i];
	pd_fail("cannot probe %s: pd knows the registers of x86-64 and arm64 only; make the probe "
		"with perf probe, and name it with -e",
		b->path);
}

void registers_check(const struct binary *b)
{
	convention_of(b);
}

/* Takes over field. */
static void put(struct pd_buffer *text, char *field)
{
	pd_put(text, " ", 1);
	pd_put(text, field, strlen(field));
	free(field);
}

void registers_put_arguments(struct pd_buffer *text, const struct binary *b, uint32_t types)
{
	for (unsigned n = 0; n < PD_CALL_RETVAL; n++) {
		unsigned type = pd_type_of(types, n);

		put(text, pd_format("arg%u=%s:%c%u", n + 1, convention_of(b)->arguments[n],
				    type & PD_TYPE_SIGNED ? 's' : 'u',
				    type ? type % PD_TYPE_SIGNED * 8 : 64));
	}
}

void registers_put_result(struct pd_buffer *text, const struct binary *b)
{
	put(text, pd_format("retval=%s:s64", convention_of(b)->result));
}

void registers_put_frame(struct pd_buffer *text, const struct binary *b)
{
	put(text, pd_format("sp=%%sp:x64 " PROBE_CALLER "=%s:x64", convention_of(b)->caller));
}

/* OCaml's functions preserve no register. */
void registers_put_saved(struct pd_buffer *text, const struct binary *b, bool clobbers)
{
	for (unsigned n = 0; n < PD_SAVED_REGISTERS; n++)
		put(text, pd_format("saved%u=%s:x64", n + 1,
				    clobbers || b->is_ocaml ? "\\0" : convention_of(b)->saved[n]));
}

void registers_put_constant(struct pd_buffer *text, const char *name, int64_t value,
			    const char *type)
{
	put(text, pd_format("%s=\\%" PRId64 ":%s", name, value, type));
}
