#include "pdhist/symbol/resolver.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/message.h"
#include "pdhist/symbol/elf_symbols.h"
#include "pdhist/symbol/kernel.h"

void resolver_init(struct resolver *r, const struct symbol_options *opt, const struct pd_meta *meta,
		   struct machine *machine)
{
	*r = (struct resolver){ .opt = opt, .meta = meta, .machine = machine };
}

void resolver_free(struct resolver *r)
{
	for (size_t n = 0; n < r->machine->dsos.all.count; n++)
		binary_free(r->machine->dsos.all.items[n]->binary);
	kallsyms_free(&r->kallsyms);
}

bool resolver_is_elsewhere(const struct resolver *r)
{
	const char *host = pd_feature_text(r->meta, PD_FEATURE_HOSTNAME);
	struct utsname here;

	return *host && uname(&here) == 0 && strcmp(host, here.nodename) != 0;
}

/* With no build-id to go by.  Inode numbers compare only within one device. */
static bool may_be_the_same(struct resolver *r, const struct dso *dso, int fd)
{
	struct stat st;

	if (fstat(fd, &st) != 0 || (dso->inode && dso->inode == st.st_ino))
		return true;
	if (resolver_is_elsewhere(r)) {
		if (!r->warned_elsewhere)
			pd_warn(
			    "%s: recorded on %s with no build-id, so this machine's files give no "
			    "names; add pdinject -b there",
			    dso->path, pd_feature_text(r->meta, PD_FEATURE_HOSTNAME));
		r->warned_elsewhere = true;
		return false;
	}
	if (!dso->inode || dso->device != st.st_dev)
		return true;
	pd_warn("%s: replaced since it was recorded, so it gives no names; record again",
		dso->path);
	return false;
}

static bool is_the_recorded_file(struct resolver *r, const struct dso *dso, struct binary *b,
				 int fd)
{
	struct pd_build_id found = pd_build_id_of_elf(fd);
	char texts[2][PD_BUILD_ID_TEXT];

	if (!b->build_id.size) {
		bool same = may_be_the_same(r, dso, fd);

		b->build_id = same ? found : b->build_id;
		return same;
	}
	if (pd_build_id_equal(&found, &b->build_id))
		return true;
	pd_warn("%s: its build-id is %s, not the recorded %s, so it gives no names; restore that "
		"build, or record again",
		dso->path, found.size ? pd_build_id_text(&found, texts[0]) : "missing",
		pd_build_id_text(&b->build_id, texts[1]));
	return false;
}

static void load_file(struct resolver *r, const struct dso *dso, struct binary *b)
{
	int fd = dso->path[0] == '/' ? pd_open_regular(dso->path) : -1;

	if (fd < 0) {
		pd_note("%s: no names: %s", dso->path, strerror(errno));
		return;
	}
	if (is_the_recorded_file(r, dso, b, fd) && binary_open_code(b, fd))
		elf_symbols_add(&b->symtab, b->code);
	close(fd);
}

struct binary *resolver_binary(struct resolver *r, struct dso *dso)
{
	if (dso->binary)
		return dso->binary;

	struct binary *b = dso->binary = pd_alloc(1, sizeof(*b));

	b->build_id = dsos_build_id(&r->machine->dsos, dso);
	if (dso->kind == DSO_FILE)
		load_file(r, dso, b);
	else if (dso->kind == DSO_KERNEL)
		kernel_load(r, dso, b);
	else if (dso->kind == DSO_KSYMBOL)
		symtab_add(&b->symtab, dso->path, dso->base, 0, UINT64_MAX, SYMBOL_GLOBAL);
	symtab_finish(&b->symtab);
	return b;
}
