/*
 * The step that says, of a process with generated code, which of the flags that pdhist might advise
 * it has already.  Nothing else of its arguments or its environment enters the stream.
 */
#include "common/binary/jit_code.h"
#include "common/record/private.h"
#include "pdrecord/step/step.h"

static void *open_step(struct capture *c)
{
	return c->opt->stat ? NULL : step_without_state();
}

static unsigned flags_in(int32_t pid, const char *name)
{
	char text[64 << 10];

	return pd_runtime_flags(text, proc_read(pid, 0, name, text, sizeof(text)));
}

static bool take_other(struct capture *c, void *state, struct item *item)
{
	struct pd_mmap mmap;

	(void)state;
	if (item->rec.type != PERF_RECORD_MMAP2 || !item->task || item->task->process->has_flags ||
	    !pd_parse_mmap(&item->rec, &mmap) || !pd_mmap_is_generated(&mmap))
		return true;
	item->task->process->has_flags = true;

	struct pd_private priv = { PD_PRIVATE_FLAGS, item->fields.time, mmap.pid, mmap.pid,
				   .data = { 0 } };
	unsigned flags = flags_in(mmap.pid, "cmdline") | flags_in(mmap.pid, "environ");

	if (flags) {
		size_t start = pd_private_begin(&c->batch.records, &priv);

		pd_put_varint(&c->batch.records, flags);
		pd_private_end(&c->batch.records, start);
	}
	return true;
}

const struct step runtime_flags_step = { open_step, .take_other = take_other };
