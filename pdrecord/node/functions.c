#include "pdrecord/node/functions.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/binary/javascript.h"

enum { SOURCE_MAX = 32 << 20, INLINE_LOCALS_MAX = 75 };

/* Fields that V8's table lacks, in bytes after one that it has. */
enum { LINE_OFFSET_AFTER_NAME = 8, COLUMN_OFFSET_AFTER_NAME = 16, ID_AFTER_LINE_ENDS = 8 };
enum { URL_AFTER_LINE_ENDS = 56, LITERAL_AFTER_FLAGS = 4 };
enum { DEBUG_INFO_SCRIPT = 24 };

/* A reading may be thrown away, as its thread ran on.  So these count only once two agree. */
struct lines {
	PD_ARRAY(uint32_t) starts;
	uint32_t after_return; /* the position after the last carriage return */
	uint64_t reading;
	bool is_confirmed;
};

struct line_and_column {
	uint32_t line, column; /* from 1; 0 if unknown */
};

uint64_t js_shared_of(const struct heap *h, uint64_t function_word)
{
	uint64_t function = heap_object(h, function_word).address;

	return function
		   ? heap_object_of(h, heap_field(h, function, V8_FUNCTION_SHARED), V8_TYPE_SHARED)
		   : 0;
}

/* Under a debugger or coverage, Node 20 has a DebugInfo in the script's place. */
uint64_t js_script_of(const struct heap *h, uint64_t shared)
{
	struct object script = heap_object(h, heap_field(h, shared, V8_SHARED_SCRIPT));

	return !script.address || script.type == h->v8->at[V8_TYPE_SCRIPT]
		   ? script.address
		   : heap_object_of(h, view_word(h->memory, script.address + DEBUG_INFO_SCRIPT),
				    V8_TYPE_SCRIPT);
}

static uint64_t script_id(const struct heap *h, uint64_t script)
{
	return pd_hash(h->serial, heap_field(h, script + ID_AFTER_LINE_ENDS, V8_SCRIPT_LINE_ENDS));
}

/* A script's functions are numbered, and its top level is 0. */
static uint32_t literal_id(const struct heap *h, uint64_t shared)
{
	return heap_field32(h, shared + LITERAL_AFTER_FLAGS, V8_SHARED_FLAGS);
}

uint64_t js_function_id(const struct heap *h, uint64_t shared, uint64_t script)
{
	return pd_hash(script_id(h, script), literal_id(h, shared));
}

static void lines_free(void *lines)
{
	if (lines)
		free(((struct lines *)lines)->starts.items);
	free(lines);
}

/* Add the lines that begin after these units, of which the first is at that position. */
static void find_lines(struct lines *lines, const char *text, struct string_part part,
		       size_t position)
{
	enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };

	for (size_t n = 0; n < part.count; n++) {
		n += part.width == 1 ? strcspn(text + n, "\n\r") : 0;

		uint32_t unit = part.width == 1 ? (uint8_t)text[n] : pd_load16(text + 2 * n);
		uint32_t at = (uint32_t)(position + n);

		if (unit > '\r' && unit < LINE_SEPARATOR)
			continue;

		if (unit == '\n' && at && lines->after_return == at)
			lines->starts.count--;
		if (unit == '\r')
			lines->after_return = at + 1;
		if (unit == '\n' || unit == '\r' || unit == LINE_SEPARATOR ||
		    unit == PARAGRAPH_SEPARATOR)
			*PD_PUSH(lines->starts) = at + 1;
	}
}

static struct lines *read_lines(const struct heap *h, uint64_t script)
{
	enum { AT_ONCE = 32 << 10 };
	struct lines *lines = pd_alloc(1, sizeof(*lines));
	struct js_string source =
	    heap_string(h, heap_field(h, script, V8_SCRIPT_SOURCE), SOURCE_MAX);
	char text[2 * AT_ONCE + 1];
	size_t position = 0;

	if (source.count && source.count < SOURCE_MAX)
		*PD_PUSH(lines->starts) = 0;
	for (size_t n = 0; lines->starts.count && n < source.parts.count && !h->memory->failed;) {
		struct string_part *rest = &source.parts.items[n], part = *rest;

		part.count = MIN(part.count, AT_ONCE);
		view_copy(h->memory, part.address, text, part.count * part.width);
		text[part.count * part.width] = '\0';
		find_lines(lines, text, part, position);
		position += part.count;
		rest->address += part.count * part.width;
		rest->count -= part.count;
		n += !rest->count;
	}
	free(source.parts.items);
	return lines;
}

static const struct lines *lines_of(struct scripts *scripts, const struct heap *h, uint64_t script)
{
	uint64_t id = script_id(h, script);
	struct lines *old = pd_map_get(&scripts->lines, id);

	if (old && (old->is_confirmed || old->reading == h->reading))
		return old;

	struct lines *lines = read_lines(h, script);
	size_t size = lines->starts.count * sizeof(*lines->starts.items);

	lines->reading = h->memory->failed ? 0 : h->reading;
	lines->is_confirmed = !h->memory->failed && old &&
			      old->starts.count == lines->starts.count &&
			      (!size || !memcmp(old->starts.items, lines->starts.items, size));
	scripts->bytes += sizeof(*lines) + size;
	lines_free(pd_map_set(&scripts->lines, id, lines));
	return lines;
}

/* A script may say that it begins further down in its file. */
static struct line_and_column place_of(const struct heap *h, uint64_t script,
				       const struct lines *lines, int32_t position)
{
	size_t low = 0;

	for (size_t high = lines->starts.count; position >= 0 && low < high;) {
		size_t middle = low + (high - low) / 2;

		if (lines->starts.items[middle] <= (uint32_t)position)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return (struct line_and_column){ 0, 0 };

	int32_t line = smi_value(heap_field(h, script + LINE_OFFSET_AFTER_NAME, V8_SCRIPT_NAME));
	int32_t column =
	    smi_value(heap_field(h, script + COLUMN_OFFSET_AFTER_NAME, V8_SCRIPT_NAME));

	if ((int64_t)low + line < 1)
		return (struct line_and_column){ 0, 0 };
	return (struct line_and_column){ (uint32_t)low + (uint32_t)line,
					 (uint32_t)position - lines->starts.items[low - 1] + 1 +
					     (low == 1 ? (uint32_t)column : 0) };
}

static uint64_t scope_slot(const struct heap *h, uint64_t scope, int64_t n)
{
	return view_word(h->memory, scope + 8 + 8 * (uint64_t)n);
}

/*
 * A compiled function keeps its name in its ScopeInfo.  After the names and flags of its context's
 * locals come its own name, a number, and the name that V8 has inferred for it.  Its start follows
 * those, or from Node 24 on the count of locals.
 */
static char *name_of(const struct heap *h, uint64_t shared, int32_t *start)
{
	uint64_t word = heap_field(h, shared, V8_SHARED_NAME);
	uint64_t scope = heap_object_of(h, word, V8_TYPE_SCOPE);
	int64_t count_at = h->v8->at[V8_SCOPE_LOCALS], first = h->v8->at[V8_SCOPE_FIRST];

	*start = 0;
	if (!scope || !literal_id(h, shared))
		return heap_text(h, word);

	int64_t locals = smi_value(scope_slot(h, scope, count_at));
	int64_t name_at = first + locals + (locals < INLINE_LOCALS_MAX ? locals : 1);
	char *name = heap_text(h, scope_slot(h, scope, name_at));

	*start = smi_value(scope_slot(h, scope, first > count_at + 1 ? count_at + 1 : name_at + 3));
	if (*name)
		return name;
	free(name);
	return heap_text(h, scope_slot(h, scope, name_at + 2));
}

/* Code from eval() has none, unless a comment gives it a sourceURL. */
static char *url_of(const struct heap *h, uint64_t script)
{
	char *url = heap_text(h, script ? heap_field(h, script, V8_SCRIPT_NAME) : 0);

	if (*url || !script)
		return url;
	free(url);
	return heap_text(h, heap_field(h, script + URL_AFTER_LINE_ENDS, V8_SCRIPT_LINE_ENDS));
}

void js_name_function(struct scripts *scripts, const struct heap *h, uint64_t shared,
		      int32_t position, struct named_frames *frames)
{
	int32_t start;
	uint64_t script = js_script_of(h, shared);
	char *name = name_of(h, shared, &start);
	char *url = url_of(h, script), *path = pd_js_path(url);
	char *symbol = pd_js_symbol(name, path), *variant = NULL;
	uint32_t line = 0;

	if (script) {
		const struct lines *lines = lines_of(scripts, h, script);
		struct line_and_column first = place_of(h, script, lines, start);

		variant = first.line ? pd_js_variant(first.line, first.column) : NULL;
		line = place_of(h, script, lines, position).line;
	}
	if (script ? strncmp(url, "wasm://", 7) != 0 : *name != '\0')
		named_frames_add(
		    frames, (struct pd_function){ JS_DSO, symbol, path, variant ? variant : "" },
		    line, 0);
	free(name);
	free(url);
	free(path);
	free(symbol);
	free(variant);
}

void scripts_free(struct scripts *scripts)
{
	pd_map_free(&scripts->lines, lines_free);
	scripts->bytes = 0;
}
