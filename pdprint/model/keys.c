#include "pdprint/model/keys.h"

#include "pdprint/base/text.h"

static inline const struct pd_frame *frame_of(const struct row_view *s, enum pd_key key)
{
	return pd_keys[key].offset == offsetof(struct pd_row, source) ? s->source : s->frame;
}

uint64_t key_value(enum pd_key key, const struct row_view *s)
{
	const struct pd_frame *frame = frame_of(s, key);
	const struct names *names = s->names;

	switch (pd_keys[key].type) {
	case PD_TYPE_TEXT:
		return names->rank[PD_ROW_VALUE(s->row, key)];
	case PD_TYPE_NUMBER: /* as an unsigned one that sorts the same */
		return PD_ROW_VALUE(s->row, key) ^ (uint32_t)INT32_MIN;
	case PD_TYPE_STATE:
	case PD_TYPE_VERDICT:
		return PD_ROW_VALUE(s->row, key);
	case PD_TYPE_OBJECT:
		return names->rank[s->hist->objects.items[frame->object].name];
	case PD_TYPE_FUNCTION:
		return (uint64_t)names->rank[frame->symbol] << 32 | names->rank[frame->variant];
	case PD_TYPE_ADDRESS:
		return frame->addr;
	case PD_TYPE_LINE:
		return (uint64_t)names->file_rank[frame->file] << 32 | frame->line;
	case PD_TYPE_FILE:
		return names->file_rank[frame->file];
	case PD_TYPE_TIME:
		break;
	}
	return s->row->time;
}

void key_put(enum pd_key key, struct names *names, uint64_t value, struct pd_buffer *out)
{
	switch (pd_keys[key].type) {
	case PD_TYPE_TEXT:
	case PD_TYPE_OBJECT:
	case PD_TYPE_FILE:
		names_put(names, (uint32_t)value, out);
		break;
	case PD_TYPE_FUNCTION:
	case PD_TYPE_LINE:
		names_put(names, (uint32_t)(value >> 32), out);
		if (pd_keys[key].type == PD_TYPE_LINE && (uint32_t)value) {
			put_char(out, ':');
			put_unsigned(out, (uint32_t)value);
		}
		break;
	case PD_TYPE_NUMBER:
		put_signed(out, (int64_t)value + INT32_MIN);
		break;
	case PD_TYPE_STATE:
		put_text(out, state_name((uint32_t)value));
		break;
	case PD_TYPE_VERDICT:
		put_text(out, value == PD_VERDICT_YES ? "Y" : value == PD_VERDICT_NO ? "N" : "N/A");
		break;
	case PD_TYPE_ADDRESS:
		put_text(out, "0x");
		put_hex(out, value);
		break;
	case PD_TYPE_TIME:
		put_seconds(out, value);
		break;
	}
}

char mode_letter(uint32_t mode)
{
	switch (mode & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return 'k';
	case PERF_RECORD_MISC_HYPERVISOR:
		return 'H';
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return 'g';
	case PERF_RECORD_MISC_GUEST_USER:
		return 'u';
	default:
		return '.';
	}
}

char key_level(enum pd_key key, const struct row_view *s)
{
	const struct pd_frame *frame = frame_of(s, key);

	if (frame->object)
		return s->hist->objects.items[frame->object].kind == PD_OBJECT_KERNEL ? 'k' : '.';
	/* The processor's mode says nothing about a caller. */
	if (frame != &s->hist->frames.items[PD_ROW_VALUE(s->row, key)])
		return '.';
	return mode_letter(s->row->mode);
}

static bool is_thread_key(enum pd_key key)
{
	return key == PD_KEY_COMM || key == PD_KEY_PID || key == PD_KEY_TGID;
}

void keys_merge_threads(struct pd_hist *h)
{
	uint32_t kept = 0;

	for (uint32_t n = 0; n < h->nr_keys; n++)
		if (!is_thread_key(h->keys[n]))
			h->keys[kept++] = h->keys[n];
	h->nr_keys = kept;
}

bool keys_split_threads(const struct pd_hist *h)
{
	for (uint32_t n = 0; n < h->nr_keys; n++)
		if (is_thread_key(h->keys[n]))
			return true;
	return false;
}
