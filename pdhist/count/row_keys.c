/* A sample's value for each key.  The key NAME needs a NAME_of(), or this does not compile. */
#include "pdhist/count/aggregator.h"

#include "pdhist/frame/fields.h"

static uint32_t trace_of(struct aggregator *c, const struct sample_info *m)
{
	const char *text = m->sample && m->event->attr.type == PERF_TYPE_TRACEPOINT
			       ? tracepoint_text(&c->printer, &c->in->meta, m->event, m->sample)
			       : NULL;

	return text ? pd_hist_string(&c->hist, text) : 0;
}

static uint32_t field_of(struct aggregator *c, const struct sample_info *m, enum pd_key key)
{
	struct fields *fields = &c->key_fields[key - PD_KEY_FIELD1];

	return m->sample
		   ? field_text(&c->hist,
				fields_find(fields, &c->in->meta, m->event, pd_key_field(key)),
				&m->sample->raw)
		   : 0;
}

static uint32_t mem_of(struct aggregator *c, const struct sample_info *m)
{
	return m->sample ? mem_access_level(&c->hist, m->sample->data_src) : 0;
}

static uint32_t symbol_daddr_of(struct aggregator *c, const struct sample_info *m)
{
	return m->sample
		   ? mem_access_variable(&c->symbolizer, m->thread->process->space, m->sample->addr)
		   : 0;
}

/* A blocked thread's waker is filled in later, by wakers_join(). */
static uint32_t waker_of(struct aggregator *c, const struct sample_info *m)
{
	return m->state == PD_WAITING ? 0 : pd_hist_string(&c->hist, "[none]");
}

#define comm_of(c, m) symbolizer_comm(&(c)->symbolizer, (m)->thread)
#define pid_of(c, m) (m)->thread->tid
#define tgid_of(c, m) (m)->tgid
#define cpu_of(c, m) (m)->cpu
#define state_of(c, m) (m)->state
#define field1_of(c, m) field_of(c, m, PD_KEY_FIELD1)
#define field2_of(c, m) field_of(c, m, PD_KEY_FIELD2)
#define field3_of(c, m) field_of(c, m, PD_KEY_FIELD3)

/* Merging computes parent and host, and mispredict is set for each branch. */
#define parent_of(c, m) 0
#define host_of(c, m) 0
#define mispredict_of(c, m) 0

struct pd_row row_keys_compute(struct aggregator *c, const struct sample_info *info)
{
	struct pd_row row = { 0 };

#define COMPUTE(id, name, ...)                                                                     \
	if ((c->plan.counted.mask | KEY(STATE)) & KEY(id))                                         \
		row.name = name##_of(c, info);
	PD_KEY_TABLE(COMPUTE, PD_KEY_SKIP)
	return row;
}
