#include "pdrecord/probe/lookup.h"

#include <fnmatch.h>
#include <unistd.h>

#include "common/binary/elf_id.h"
#include "common/cli/suggest.h"
#include "pdrecord/elf/debug_info.h"
#include "pdrecord/elf/demangle.h"
#include "pdrecord/syntax/scan.h"

static char *spell(const struct function *f, bool with_parameters)
{
	char *symbol = pd_format("%.*s", (int)strcspn(f->name, "@"), f->name);
	char *plain = demangle(symbol, with_parameters);

	if (!plain)
		return symbol;
	free(symbol);
	return plain;
}

char *function_name(const struct function *f)
{
	return spell(f, false);
}

/* Drop template arguments, ABI tags and a clone's suffix, and make <T as Trait>::f into T::f. */
static void simplify(char *name)
{
	static const char *const clones[] = { ".part.", ".isra.", ".constprop.", ".lto_priv.",
					      ".llvm." };
	char *to = name;
	int depth = 0;

	for (size_t i = 0; i < PD_COUNT(clones); i++)
		if (strstr(name, clones[i]))
			*strstr(name, clones[i]) = '\0';
	if (strstr(name, "operator"))
		return;
	for (const char *at = name + (*name == '<'); *at; at++) {
		if (*at == '<' || *at == '[' || (!depth && strncmp(at, " as ", 4) == 0))
			depth++;
		else if (*at == '>' || *at == ']')
			depth -= depth > 0;
		else if (!depth)
			*to++ = *at;
	}
	while (to > name && to[-1] == ':') /* Rust's f::<T> */
		to--;
	*to = '\0';
}

static bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[") && !strchr(pattern, '(') && !strstr(pattern, "operator");
}

/* Outer scopes may be left out, unless the pattern begins with "::". */
static bool fits(const char *pattern, const char *name)
{
	bool rooted = strncmp(pattern, "::", 2) == 0, glob = is_glob(pattern);
	int depth = 0;

	pattern += rooted ? 2 : 0;
	for (const char *at = name; *at && (at == name || !rooted); at++) {
		bool starts =
		    at == name || (!depth && at - name > 1 && at[-1] == ':' && at[-2] == ':');

		if (starts && (glob ? fnmatch(pattern, at, 0) : strcmp(pattern, at)) == 0)
			return true;
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
	}
	return false;
}

static bool has_whole(const struct binary *b, const struct function *part)
{
	for (size_t n = 0; n < b->functions.count; n++)
		if (function_comes_from(part, &b->functions.items[n], ".part."))
			return true;
	return false;
}

/* An outlined part stands for its function only if the rest was inlined everywhere. */
static bool is_meant(const struct binary *b, const struct function *f, const char *pattern)
{
	if (function_is_cold(f))
		return false;
	if (strcmp(pattern, f->name) == 0)
		return true;

	char *name = spell(f, strchr(pattern, '(') && !strstr(pattern, "(anonymous"));
	bool meant = fits(pattern, name);

	simplify(name);
	meant = meant || fits(pattern, name);
	free(name);
	return meant && !(strstr(f->name, ".part.") && has_whole(b, f));
}

/* False if it is there already, by another name or from another table. */
static bool add(struct matches *found, struct match match)
{
	for (size_t i = 0; i < found->count; i++)
		if (found->items[i].binary == match.binary &&
		    found->items[i].function->address == match.function->address)
			return false;
	*PD_PUSH(*found) = match;
	return true;
}

struct matches lookup_parts(const struct match *whole)
{
	const struct function *first = whole->binary->functions.items;
	const struct function *end = first + whole->binary->functions.count,
			      *alias = whole->function;
	struct matches parts = { 0 };

	while (alias > first && alias[-1].address == alias->address)
		alias--;
	for (; alias < end && alias->address == whole->function->address; alias++)
		for (const struct function *f = first; f < end; f++)
			if (function_comes_from(f, alias, ".part.") && !function_is_cold(f))
				add(&parts, (struct match){ whole->binary, f, false });
	return parts;
}

static const struct function *export_of(struct binary *b, const char *name)
{
	binary_load(b);
	for (size_t n = 0; n < b->functions.count; n++)
		if (b->functions.items[n].is_exported &&
		    strcmp(b->functions.items[n].name, name) == 0)
			return &b->functions.items[n];
	return NULL;
}

struct matches lookup_import(const struct binaries *all, const struct binary *from,
			     const char *name)
{
	struct matches found = { 0 };

	for (size_t n = 0; n < all->count; n++) {
		struct binary *b = all->items[n];
		const struct function *f =
		    b->header.e_machine == from->header.e_machine ? export_of(b, name) : NULL;

		if (f)
			*PD_PUSH(found) = (struct match){ b, f, false };
	}
	return found;
}

static bool is_in_vdso(const char *name)
{
	int fd = pd_open_vdso();
	struct binary *vdso = fd < 0 ? NULL : binary_adopt(fd, "", "[vdso]");
	char *own = pd_format(vdso && vdso->header.e_machine == EM_X86_64 ? "%s" : "__kernel_%s",
			      name + strspn(name, "_"));
	bool found = vdso && export_of(vdso, own);

	if (vdso)
		binary_close(vdso);
	free(own);
	return found;
}

static _Noreturn void fail_indirect(const struct binary *b, const char *name)
{
	char *variants = pd_format("__%s_*", name);
	bool has_variants = false;

	if (is_in_vdso(name))
		pd_fail("%s runs in the vDSO, where the kernel can put no probe; probe a function "
			"that calls it",
			name);
	for (size_t i = 0; i < b->functions.count; i++)
		has_variants |= !b->functions.items[i].is_indirect &&
				fnmatch(variants, b->functions.items[i].name, 0) == 0;
	pd_fail("%s is an indirect function in %s: it only chooses the code that runs; %s%s%s",
		name, b->path,
		has_variants ? "probe that, as '" : "probe that, which its debug file names",
		has_variants ? variants : "", has_variants ? "'" : "");
}

static bool search(struct binary *b, const char *pattern, struct matches *found)
{
	struct matches indirect = { 0 };
	bool any = false;

	binary_load(b);
	for (size_t i = 0; i < b->functions.count; i++) {
		const struct function *f = &b->functions.items[i];

		if (!is_meant(b, f, pattern))
			continue;
		if (f->is_indirect && !is_glob(pattern))
			fail_indirect(b, pattern);
		if (add(f->is_indirect ? &indirect : found,
			(struct match){ b, f, is_glob(pattern) }) &&
		    f->is_indirect)
			pd_warn("%s is left out: it is an indirect function", f->name);
		any |= !f->is_indirect;
	}
	free(indirect.items);
	return any;
}

static _Noreturn void fail_missing(struct binary *const *places, size_t count, const char *pattern)
{
	const char *colon = strrchr(pattern, ':');
	const struct binary *first = places[0];
	struct pd_suggestions near = { .typed = pattern };

	for (size_t i = 0; i < count; i++) {
		for (size_t n = 0; n < places[i]->functions.count; n++) {
			const struct function *f = &places[i]->functions.items[n];
			char *name = function_name(f), *scope = strrchr(name, ':');

			if (!function_is_cold(f))
				pd_suggestions_offer(&near, scope && !colon ? scope + 1 : name);
			free(name);
		}
		first = places[i]->is_program && !first->is_program ? places[i] : first;
	}

	char *hint = pd_suggestions_finish(&near);

	for (size_t i = 0; i < count; i++)
		if (debug_info_inlines(places[i], colon ? colon + 1 : pattern))
			pd_fail(
			    "%s is inlined everywhere in %s, so it has no entry to probe; probe a "
			    "caller, or mark it noinline%s",
			    pattern, places[i]->path, hint);
	if (!*hint)
		hint = first->debug || binary_section(first->elf, ".symtab")
			   ? "; it may have been inlined, and --list BINARY shows what there is"
			   : "; it is stripped, so install its debug file";
	pd_fail("no function \"%s\" in %s%s%s%s", pattern, first->path,
		count > 1 ? " or its libraries" : "", hint, demangle_lack);
}

void lookup_functions(struct binaries *all, const char *text, struct matches *found)
{
	size_t length = scan_name_length(text, ":");
	bool any = false;

	if (!*text || !length || (text[length] && !text[length + 1]))
		pd_misuse("expected [BINARY:]FUNCTION, not \"%s\"", text);
	if (text[length]) {
		char *name = pd_format("%.*s", (int)length, text);
		struct binary *b = binaries_named(all, name);

		free(name);
		if (!search(b, text + length + 1, found))
			fail_missing(&b, 1, text + length + 1);
		return;
	}
	if (!all->count)
		pd_misuse("%s: there is no program to look in; write BINARY:%s", text, text);
	for (int programs = 1; programs >= 0 && !any; programs--)
		for (size_t i = 0; i < all->count; i++)
			if (all->items[i]->is_program == programs)
				any |= search(all->items[i], text, found);
	if (!any)
		fail_missing(all->items, all->count, text);
}
