#include "pdhist/symbol/kernel.h"

#include <sys/utsname.h>

#include "common/message.h"

enum evidence { DIFFERS, UNKNOWN, SAME };

static enum evidence compare_with_running(const struct resolver *r, const struct binary *b)
{
	const char *release = pd_feature_text(r->meta, PD_FEATURE_OSRELEASE);
	struct pd_build_id running = pd_build_id_of_notes("/sys/kernel/notes");
	struct utsname here;

	if (b->build_id.size && running.size)
		return pd_build_id_equal(&running, &b->build_id) ? SAME : DIFFERS;
	if (*release && uname(&here) == 0)
		return strcmp(release, here.release) == 0 && !resolver_is_elsewhere(r) ? SAME
										       : DIFFERS;
	return UNKNOWN;
}

static void warn_of_other_kernel(void)
{
	pd_warn("the running kernel is not the recorded one, so it gives no names; "
		"give that one's symbols with --kallsyms");
}

void kernel_load(struct resolver *r, const struct dso *dso, struct binary *b)
{
	const char *path = r->opt->kallsyms ? r->opt->kallsyms : "/proc/kallsyms";
	const char *bracket = strchr(dso->path, ']');
	enum evidence evidence = r->opt->kallsyms ? SAME : compare_with_running(r, b);
	struct kallsyms *k = &r->kallsyms;

	if (evidence == DIFFERS || k->text.data) {
		warn_of_other_kernel();
		return;
	}
	if (!kallsyms_load(k, path, bracket && bracket[1] ? bracket + 1 : "_text", &b->symtab)) {
		if (r->opt->kallsyms)
			pd_fail_errno("--kallsyms %s", path);
		pd_warn("%s cannot be read, so the kernel has no names; use --kallsyms", path);
	} else if (k->hidden) {
		pd_warn("%s: every address is 0, so the kernel has no names; read it as root, or "
			"set kernel.kptr_restrict to 0",
			path);
	} else if (evidence == UNKNOWN && dso->base != k->reference) {
		symtab_free(&b->symtab); /* only the same boot would vouch for it */
		warn_of_other_kernel();
	} else if (dso->base && k->reference) { /* the kernel moves at every boot */
		b->bias = k->reference - dso->base;
	}
}
