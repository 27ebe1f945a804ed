#include "common/record/private.h"

bool pd_parse_private(const struct pd_record *rec, struct pd_private *priv)
{
	if (!pd_is_private(rec))
		return false;
	priv->data = pd_body(rec);
	priv->kind = (enum pd_private_kind)pd_u64(&priv->data);
	pd_u64(&priv->data);
	priv->time = pd_u64(&priv->data);
	priv->pid = (int32_t)pd_u32(&priv->data);
	priv->tid = (int32_t)pd_u32(&priv->data);
	return true;
}

size_t pd_private_begin(struct pd_buffer *b, const struct pd_private *priv)
{
	size_t start = pd_record_begin(b, PD_RECORD_EVENT_UPDATE, 0);

	pd_put64(b, priv->kind);
	pd_put64(b, 0); /* the first event's: perf insists on an id that it knows */
	pd_put64(b, priv->time);
	pd_put32(b, (uint32_t)priv->pid);
	pd_put32(b, (uint32_t)priv->tid);
	return start;
}

struct pd_record pd_private_end(struct pd_buffer *b, size_t start)
{
	pd_put_zeros(b, (start - b->size) % 8);
	return pd_record_end(b, start);
}
