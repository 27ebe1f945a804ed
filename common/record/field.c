#include "common/record/field.h"

#include <byteswap.h>
#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/record/event_name.h"
#include "common/record/timing.h"

enum { ARGUMENTS = PD_CALL_RETVAL, MASK_AT = 8 * PD_CALL_PARTS, NESTING_AT = MASK_AT + 4 };

static unsigned long number_after(const char *line, const char *label)
{
	const char *at = strstr(line, label);

	return at ? strtoul(at + strlen(label), NULL, 10) : 0;
}

/* From a line such as "field:char comm[16];	offset:8;	size:16;	signed:0;". */
static struct pd_raw_field parse_field(const char *line, bool is_array)
{
	unsigned long offset = number_after(line, "offset:"), size = number_after(line, "size:");
	bool is_text = strstr(line, "char ") || strstr(line, "char[");
	bool is_located = strstr(line, "_loc "),
	     is_word = size && size <= 8 && !(size & (size - 1));

	if (offset > UINT16_MAX || size > UINT16_MAX)
		return (struct pd_raw_field){ 0 };
	return (struct pd_raw_field){
		.kind = is_text && strstr(line, "__data_loc ") && size == 4 ? PD_RAW_STRING
			: is_text && is_array				    ? PD_RAW_CHARS
			: is_word && !is_array && !is_located		    ? PD_RAW_NUMBER
									    : PD_RAW_OTHER,
		.offset = (uint16_t)offset,
		.size = (uint16_t)size,
		.is_signed = number_after(line, "signed:"),
	};
}

struct pd_raw_field pd_format_field(struct pd_cursor format, const char *name)
{
	char *text = pd_format("%.*s", (int)pd_left(&format), format.pos), *rest = text;
	struct pd_raw_field field = { 0 };
	size_t length = strlen(name);

	for (char *line; !field.kind && (line = strsep(&rest, "\n"));) {
		const char *end = strchr(line, ';');
		bool is_array = end && end > line && end[-1] == ']';

		end = is_array ? memrchr(line, '[', (size_t)(end - line)) : end;
		if (end && strstr(line, "field:") && (size_t)(end - line) > length &&
		    strchr(" *", *(end - length - 1)) && memcmp(end - length, name, length) == 0)
			field = parse_field(line, is_array);
	}
	free(text);
	return field;
}

/* N - 1 for "argN", or else -1. */
static int argument_of(const char *name)
{
	return strncmp(name, "arg", 3) == 0 && name[3] >= '1' && name[3] < '1' + ARGUMENTS &&
		       !name[4]
		   ? name[3] - '1'
		   : -1;
}

static struct pd_raw_field call_field(const char *name, bool is_system_call)
{
	bool is_errno = is_system_call && strcmp(name, "errno") == 0;
	int part = is_errno || strcmp(name, "retval") == 0 ? PD_CALL_RETVAL : argument_of(name);

	if (part < 0)
		return (struct pd_raw_field){ 0 };
	return (struct pd_raw_field){ .kind = is_errno ? PD_RAW_ERRNO : PD_RAW_NUMBER,
				      .offset = (uint16_t)(part * 8),
				      .size = 8,
				      .is_signed = true,
				      .call_part = (uint8_t)(part + 1) };
}

/* Those of raw_syscalls:sys_enter are an array, and the result of sys_exit has another name. */
static struct pd_raw_field system_call_field(struct pd_cursor format, const char *name)
{
	struct pd_raw_field all = pd_format_field(format, "args");
	int argument = argument_of(name);
	uint16_t size = all.size / ARGUMENTS;

	if (strcmp(name, "retval") == 0)
		return pd_format_field(format, "ret");
	if (argument < 0 || (size != 4 && size != 8))
		return (struct pd_raw_field){ 0 };
	return (struct pd_raw_field){ .kind = PD_RAW_NUMBER,
				      .offset = (uint16_t)(all.offset + argument * size),
				      .size = size,
				      .is_signed = true };
}

static struct pd_raw_field find_field(const struct pd_meta *meta, const struct pd_event *event,
				      const char *name)
{
	struct pd_raw_field field = { 0 };
	struct pd_tracepoint found;

	if (!(event->attr.sample_type & PERF_SAMPLE_RAW))
		return field;
	if (event->attr.type == PERF_TYPE_TRACEPOINT &&
	    pd_find_tracepoint(meta, event->attr.config, &found)) {
		field = pd_format_field(found.format, name);
		field = field.kind ? field : system_call_field(found.format, name);
		field.foreign = found.big_endian != PD_HOST_BIG_ENDIAN;
	} else if (pd_event_timing(meta, event) == PD_TIMING_CALL) {
		char *event_name = pd_event_name(meta, event);

		field = call_field(name, pd_event_is_named(event_name, PD_SYSCALL_EVENT));
		field.foreign = meta->foreign_payloads;
		free(event_name);
	}
	return field;
}

/* In bytes, of a type such as "s32"; 0 if that is no type. */
static uint16_t size_of_type(const char *type)
{
	static const char *const bits[] = { "8", "16", "32", "64" };

	for (size_t n = 0; (*type == 's' || *type == 'u') && n < PD_COUNT(bits); n++)
		if (strcmp(type + 1, bits[n]) == 0)
			return (uint16_t)(1 << n);
	return 0;
}

bool pd_is_field_name(const char *name)
{
	const char *end = name;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	return end > name && (!*end || (*end == ':' && size_of_type(end + 1)));
}

static struct pd_raw_field with_type(struct pd_raw_field field, const char *type)
{
	uint16_t size = size_of_type(type);

	if (field.kind != PD_RAW_NUMBER || !size)
		return (struct pd_raw_field){ .kind = field.kind ? PD_RAW_OTHER : PD_RAW_ABSENT };
	/* A wider type cannot make an unsigned number negative. */
	field.is_signed = *type == 's' && (size <= field.size || field.is_signed);
	size = MIN(size, field.size);
	if (field.foreign != PD_HOST_BIG_ENDIAN) /* the low bytes come last */
		field.offset = (uint16_t)(field.offset + field.size - size);
	field.size = size;
	return field;
}

struct pd_raw_field pd_event_field(const struct pd_meta *meta, const struct pd_event *event,
				   const char *name)
{
	char *copy = pd_strdup(name), *type = copy;
	struct pd_raw_field field = find_field(meta, event, strsep(&type, ":"));

	if (type)
		field = with_type(field, type);
	free(copy);
	return field;
}

static uint64_t load(const unsigned char *at, size_t size, bool foreign)
{
	uint64_t word = 0;

	/* It becomes the top of the word. */
	memcpy((char *)&word + (foreign == PD_HOST_BIG_ENDIAN ? 8 - size : 0), at, size);
	return foreign ? bswap_64(word) : word;
}

bool pd_field_convert(const struct pd_raw_field *field, const struct pd_items *raw, uint64_t *value)
{
	unsigned unused = 64 - 8U * field->size;

	if (field->kind == PD_RAW_ABSENT || field->kind == PD_RAW_CHARS ||
	    field->kind == PD_RAW_OTHER || raw->count < (size_t)field->offset + field->size)
		return false;
	if (field->call_part &&
	    (raw->count < MASK_AT + 4 ||
	     !(load(raw->data + MASK_AT, 4, field->foreign) >> (31 + field->call_part) & 1)))
		return false;
	*value = load(raw->data + field->offset, field->size, field->foreign);
	*value = field->is_signed ? (uint64_t)((int64_t)*value >> unused) : *value >> unused;
	return true;
}

struct pd_nesting pd_parse_nesting(const struct pd_meta *meta, const struct pd_items *raw,
				   uint64_t period)
{
	if (raw->count < NESTING_AT + 16)
		return (struct pd_nesting){ 0 };

	uint64_t nested = load(raw->data + NESTING_AT, 8, meta->foreign_payloads);
	uint64_t recursive = load(raw->data + NESTING_AT + 8, 8, meta->foreign_payloads);

	nested = MIN(nested, period);
	return (struct pd_nesting){ nested, MIN(recursive, nested) };
}
