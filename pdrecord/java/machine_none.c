/* In place of machine_x86_64.c, on a machine whose frames we do not know. */
#include "pdrecord/java/walk.h"

const bool java_knows_machine = false;

struct interpreter_slots java_interpreter_slots(const struct jvm *vm)
{
	(void)vm;
	return (struct interpreter_slots){ 0 };
}

bool java_follows_call(struct java_walk *w, uint64_t pc)
{
	(void)w, (void)pc;
	return false;
}

uint64_t java_popped_at(struct java_walk *w, uint64_t pc)
{
	(void)w, (void)pc;
	return 0;
}

struct frame_registers java_caller_of_stub(struct java_walk *w, uint64_t fp)
{
	return sampled_caller(w->thread, fp, w->stack_base);
}

bool java_guess_callers(struct java_walk *w, struct java_site *top)
{
	(void)w, (void)top;
	return false;
}
