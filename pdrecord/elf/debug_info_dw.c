#include "pdrecord/elf/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "common/record/call_probe.h"
#include "common/record/field.h"

/* The next compilation unit, or NULL.  *unit begins as NULL. */
static Dwarf_Die *next_unit(struct binary *b, Dwarf_CU **unit, Dwarf_Die *top)
{
	if (!b->dwarf)
		b->dwarf = dwarf_begin(b->debug ? b->debug_fd : b->fd, DWARF_C_READ);
	return b->dwarf && dwarf_get_units(b->dwarf, *unit, unit, NULL, NULL, top, NULL) == 0
		   ? top
		   : NULL;
}

static int stop_at_inlined(Dwarf_Die *function, void *name)
{
	const char *own = dwarf_diename(function);
	size_t length = strlen(name);

	return own && strncmp(own, name, length) == 0 && (!own[length] || own[length] == '<') &&
		       dwarf_func_inline(function)
		   ? DWARF_CB_ABORT
		   : DWARF_CB_OK;
}

bool debug_info_inlines(struct binary *b, const char *name)
{
	Dwarf_CU *unit = NULL;

	for (Dwarf_Die top; next_unit(b, &unit, &top);)
		if (dwarf_getfuncs(&top, stop_at_inlined, (void *)name, 0) > 0)
			return true;
	return false;
}

/* How a value is passed, if not as an integer of a type in call_probe.h. */
enum { IN_FLOAT_REGISTER = -1, IN_UNKNOWN_PLACE = -2 };

static int passing_of(Dwarf_Die *value)
{
	Dwarf_Word encoding = DW_ATE_signed; /* of an enum that names none */
	Dwarf_Attribute attr;
	Dwarf_Die type;

	if (!dwarf_formref_die(dwarf_attr_integrate(value, DW_AT_type, &attr), &type))
		return 0;
	if (dwarf_peel_type(&type, &type) != 0)
		return IN_UNKNOWN_PLACE;

	int tag = dwarf_tag(&type), size = dwarf_bytesize(&type);

	if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	    tag == DW_TAG_rvalue_reference_type)
		return 0;
	if (tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type)
		return IN_UNKNOWN_PLACE;
	dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attr), &encoding);
	if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float)
		return IN_FLOAT_REGISTER;
	if (size != 1 && size != 2 && size != 4)
		return size == 8 ? 0 : IN_UNKNOWN_PLACE;
	return size +
	       (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char) * PD_TYPE_SIGNED;
}

/* A struct may take any number of registers, and one that is returned may add an argument. */
static uint32_t types_of(Dwarf_Die *function)
{
	int result = passing_of(function), type = 0;
	uint32_t types = result > 0 ? (uint32_t)result << PD_TYPE_BITS * PD_CALL_RETVAL : 0;
	Dwarf_Die child;

	if (result == IN_UNKNOWN_PLACE || dwarf_hasattr(function, DW_AT_calling_convention) ||
	    dwarf_child(function, &child) != 0)
		return types;
	for (unsigned n = 0, more = true; more && n < PD_CALL_RETVAL && type != IN_UNKNOWN_PLACE;
	     more = dwarf_siblingof(&child, &child) == 0) {
		type = dwarf_tag(&child) == DW_TAG_formal_parameter ? passing_of(&child)
								    : IN_FLOAT_REGISTER;
		if (type >= 0)
			types |= (uint32_t)type << PD_TYPE_BITS * n++;
	}
	return types;
}

struct search {
	uint64_t address;
	uint32_t types;
};

static int stop_at_address(Dwarf_Die *function, void *search)
{
	struct search *s = search;

	if (dwarf_haspc(function, s->address) != 1)
		return DWARF_CB_OK;
	s->types = types_of(function);
	return DWARF_CB_ABORT;
}

/* A clone such as f.isra.0 may have other arguments than its source, and Go's names have a dot. */
uint32_t debug_info_types(struct binary *b, const struct function *f)
{
	struct search s = { f->address, 0 };
	Dwarf_CU *unit = NULL;

	for (Dwarf_Die top; !strchr(f->name, '.') && next_unit(b, &unit, &top);)
		if (dwarf_srclang(&top) != DW_LANG_Rust && dwarf_haspc(&top, f->address) == 1 &&
		    dwarf_getfuncs(&top, stop_at_address, &s, 0) > 0)
			break;
	return s.types;
}

void debug_info_close(struct binary *b)
{
	dwarf_end(b->dwarf);
}
