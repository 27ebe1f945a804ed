#include "pdrecord/node/code.h"

#include <stdlib.h>

#include "pdrecord/node/positions.h"
#include "pdrecord/node/translation.h"

enum { CACHE_BYTES_MAX = 24 << 20, CODE_SIZE_MAX = 1 << 20, INLINED_MAX = 256 };

/* An InstructionStream has its map, its Code, and soon the instructions.  The Code leads back. */
enum { STREAM_ALIGNMENT = 16, STREAM_CODE = 8, CODE_STREAM = 32, CODE_START = 40 };
enum { WRAPPER_SHARED = 8, INLINING_SIZE = 16 };

/* A reading may be thrown away, as its thread ran on.  So a site counts only once two agree. */
struct site {
	struct named_frames frames;
	uint64_t reading;
	bool is_confirmed;
};

static uint64_t stream_key(const struct heap *h, uint64_t pc)
{
	return pd_hash(h->serial, pc);
}

static struct js_code code_of_stream(const struct heap *h, uint64_t stream, uint64_t pc)
{
	const struct v8 *v8 = h->v8;
	struct view *v = h->memory;
	uint64_t code = heap_object_of(h, view_word(v, stream + STREAM_CODE), V8_TYPE_CODE);

	if (!code || view_word(v, code + CODE_STREAM) != stream + 1)
		return (struct js_code){ CODE_NONE, 0, 0 };

	uint64_t offset = pc - view_word(v, code + CODE_START);
	int32_t kind = view_int(v, code + v8->version.code_flags) & v8->at[V8_KIND_MASK];

	if (offset >= (uint32_t)view_int(v, code + v8->version.code_size))
		return (struct js_code){ CODE_NONE, code, 0 };
	return (struct js_code){ kind - 1 == v8->at[V8_KIND_BASELINE] ? CODE_MAGLEV
				 : kind > v8->at[V8_KIND_BASELINE]    ? CODE_TURBOFAN
				 : kind == v8->at[V8_KIND_BASELINE]   ? CODE_BASELINE
				 : kind == v8->version.kind_regexp    ? CODE_REGEXP
								      : CODE_OTHER,
				 code, (uint32_t)offset };
}

/* Where a stream was is remembered only as the place to look first. */
struct js_code js_code_at(struct js_code_cache *c, const struct heap *h, uint64_t pc)
{
	enum { AT_ONCE = 8 << 10, HINT_SIZE = 64 };
	struct view *v = h->memory;
	uint64_t *hint = pd_map_get(&c->streams, stream_key(h, pc));
	bool had_failed = v->failed;
	struct js_code code = hint ? code_of_stream(h, *hint, pc) : (struct js_code){ 0 };
	uint64_t last = pc - pc % STREAM_ALIGNMENT;

	v->failed = false;
	code.object = code.kind ? code.object : 0;
	for (uint64_t back = 0; !code.object && !v->failed && back < CODE_SIZE_MAX;
	     back += STREAM_ALIGNMENT) {
		if (back % AT_ONCE == 0)
			view_announce(v, last - back - AT_ONCE, AT_ONCE + STREAM_ALIGNMENT);
		code = code_of_stream(h, last - back, pc);
		if (code.kind) {
			hint = pd_alloc(1, sizeof(*hint));
			*hint = last - back;
			free(pd_map_set(&c->streams, stream_key(h, pc), hint));
			c->bytes += HINT_SIZE;
		}
	}
	v->failed = had_failed;
	return code;
}

/* Baseline code's BytecodeArray, or optimised code's DeoptimizationData. */
static uint64_t data_word(const struct heap *h, uint64_t code)
{
	return view_word(h->memory, code + h->v8->version.code_data);
}

static struct remote_bytes table_of(const struct heap *h, uint64_t code)
{
	return heap_bytes(h, view_word(h->memory, code + h->v8->version.code_positions));
}

/* The function that was optimised is just before the inlinings, in later versions in a wrapper. */
static uint64_t owner_of(const struct heap *h, uint64_t data)
{
	struct object owner =
	    heap_object(h, heap_item(h, data, h->v8->at[V8_DEOPT_INLININGS] - INT64_C(1)));

	return !owner.address || owner.type == h->v8->at[V8_TYPE_SHARED]
		   ? owner.address
		   : heap_object_of(h, view_word(h->memory, owner.address + WRAPPER_SHARED),
				    V8_TYPE_SHARED);
}

bool js_code_runs(const struct heap *h, struct js_code code, const struct js_frame *frame)
{
	uint64_t data =
	    code.kind >= CODE_BASELINE ? heap_object(h, data_word(h, code.object)).address : 0;

	if (code.kind == CODE_BASELINE)
		return data && data == heap_object(h, frame->bytecode).address;

	uint64_t owner = data ? owner_of(h, data) : 0;

	return owner && owner == js_shared_of(h, frame->function);
}

void js_announce_frame(struct js_code_cache *c, const struct heap *h, const struct js_frame *frame,
		       unsigned level)
{
	const uint64_t *hint = frame->pc ? pd_map_get(&c->streams, stream_key(h, frame->pc)) : NULL;
	struct view *v = h->memory;
	bool had_failed = v->failed;

	if (hint && level == 0)
		view_announce(v, *hint, STREAM_ALIGNMENT);
	if (hint && level == 1)
		heap_announce(h, view_word(v, *hint + STREAM_CODE));
	if (hint && level == 2)
		heap_announce(h, data_word(h, view_word(v, *hint + STREAM_CODE) - 1));
	/* Only a frame that is not optimised has bytecode, and is named by its function. */
	if (frame->bytecode & 1 && level == 0) {
		heap_announce(h, frame->function);
		heap_announce(h, frame->bytecode);
	}
	if (frame->bytecode & 1 && level == 1)
		heap_announce(h, heap_field(h, frame->function - 1, V8_FUNCTION_SHARED));
	v->failed = had_failed;
}

/* Before Node 24, the word before a function's name leads to its bytecode, or to baseline code. */
static uint64_t bytecode_of(const struct heap *h, uint64_t shared)
{
	uint64_t word = view_word(h->memory, shared + (uint64_t)h->v8->at[V8_SHARED_NAME] - 8);
	uint64_t baseline = heap_object_of(h, word, V8_TYPE_CODE);

	return baseline ? data_word(h, baseline) : word;
}

/* False if there is no record of a call there. */
static bool name_call(struct js_code_cache *c, const struct heap *h, struct js_code code,
		      uint64_t data, struct named_frames *named)
{
	struct translated_frame frames[TRANSLATED_MAX];
	int64_t index = h->v8->at[V8_DEOPT_LITERALS];
	uint64_t end = view_word(h->memory, code.object + CODE_START) +
		       (uint32_t)view_int(h->memory, code.object + h->v8->version.code_size);
	uint64_t literals = heap_object(h, heap_item(h, data, index)).address;
	uint64_t protected = heap_object(h, heap_item(h, data, index - 1)).address;
	size_t count = translation_frames(h, (struct safepoints){ end, code.kind == CODE_MAGLEV },
					  data, code.offset + 1, frames);

	for (size_t n = count; n-- && !h->memory->failed;) {
		uint64_t shared =
		    heap_object_of(h, heap_item(h, literals, frames[n].shared), V8_TYPE_SHARED);

		h->memory->failed |= !shared;
		if (!shared)
			break;

		uint64_t word = frames[n].bytecode < 0
				    ? bytecode_of(h, shared)
				    : heap_item(h, protected, frames[n].bytecode);
		uint64_t bytecode = heap_object_of(h, word, V8_TYPE_BYTECODE);
		struct remote_bytes positions =
		    bytecode ? bytecode_positions(h, bytecode) : (struct remote_bytes){ 0 };

		js_name_function(&c->scripts, h, shared,
				 position_at(h, positions, frames[n].bytecode_offset).offset,
				 named);
	}
	return count;
}

/* Each inlining has the position of its call, and its function's place among the literals. */
static void name_optimised(struct js_code_cache *c, const struct heap *h, struct js_code code,
			   uint64_t data, struct named_frames *frames)
{
	const int32_t *at = h->v8->at;
	struct source_position position = position_at(h, table_of(h, code.object), code.offset);
	struct remote_bytes inlinings = heap_bytes(h, heap_item(h, data, at[V8_DEOPT_INLININGS]));
	uint64_t literals = heap_object(h, heap_item(h, data, at[V8_DEOPT_LITERALS])).address;
	uint64_t owner = owner_of(h, data);

	for (unsigned depth = 0; position.inlining >= 0 && !h->memory->failed; depth++) {
		uint64_t inlining = inlinings.at + INLINING_SIZE * (uint64_t)position.inlining;
		int32_t literal = view_int(h->memory, inlining + 8);
		uint64_t shared = literal < 0 ? owner
					      : heap_object_of(h, heap_item(h, literals, literal),
							       V8_TYPE_SHARED);

		h->memory->failed |= !shared || inlining >= inlinings.end || depth == INLINED_MAX;
		if (!h->memory->failed)
			js_name_function(&c->scripts, h, shared, position.offset, frames);
		position = position_of_word(view_word(h->memory, inlining));
	}
	h->memory->failed |= !owner;
	if (!h->memory->failed)
		js_name_function(&c->scripts, h, owner, position.offset, frames);
}

/* What names a frame, and the key by which the names are cached. */
struct identity {
	struct js_code code;
	bool is_interrupted;
	uint64_t data;	 /* of optimised code; or else: */
	uint64_t shared; /* and if its place in the bytecode is known: */
	uint64_t bytecode;
	int32_t bytecode_offset;
	struct remote_bytes positions; /* V8 makes them only once something has asked for them */
	uint64_t key;		       /* 0 if the names are not to be cached */
};

static bool identify(struct js_code_cache *c, const struct heap *h, const struct js_frame *frame,
		     struct identity *id)
{
	*id = (struct identity){ .is_interrupted = frame->is_interrupted, .bytecode_offset = -1 };
	if (frame->pc)
		id->code = js_code_at(c, h, frame->pc);
	if (id->code.kind > CODE_BASELINE) {
		id->data = heap_object(h, data_word(h, id->code.object)).address;
		id->key =
		    pd_hash(pd_hash(h->serial, heap_item(h, id->data, h->v8->at[V8_DEOPT_ID])),
			    ~(uint64_t)id->code.offset);
		return id->data;
	}
	id->shared = js_shared_of(h, frame->function);

	uint64_t script = id->shared ? js_script_of(h, id->shared) : 0;
	bool is_baseline = id->code.kind == CODE_BASELINE;

	if (!script)
		return id->shared;
	if (is_baseline || (!frame->pc && !(uint32_t)frame->bytecode_offset))
		id->bytecode = heap_object_of(h, frame->bytecode, V8_TYPE_BYTECODE);
	if (id->bytecode)
		id->positions = bytecode_positions(h, id->bytecode);
	if (id->bytecode && !is_baseline) /* the frame counts from the tagged pointer */
		id->bytecode_offset = (int32_t)((uint32_t)smi_value(frame->bytecode_offset) + 1 -
						(uint32_t)h->v8->at[V8_BYTECODE_DATA]);
	id->key = js_function_id(h, id->shared, script);
	if (id->positions.at < id->positions.end)
		id->key = pd_hash(pd_hash(id->key, id->code.kind),
				  is_baseline ? id->code.offset : (uint32_t)id->bytecode_offset);
	return true;
}

static void name(struct js_code_cache *c, const struct heap *h, const struct identity *id,
		 struct named_frames *frames)
{
	int32_t offset = id->bytecode_offset, position = -1;

	if (id->data) {
		if (id->is_interrupted || !name_call(c, h, id->code, id->data, frames))
			name_optimised(c, h, id->code, id->data, frames);
		return;
	}
	if (id->positions.at < id->positions.end &&
	    (id->code.kind != CODE_BASELINE ||
	     bytecode_of_baseline(h, id->bytecode, table_of(h, id->code.object), id->code.offset,
				  &offset)))
		position = position_at(h, id->positions, offset).offset;
	js_name_function(&c->scripts, h, id->shared, position, frames);
}

static void site_free(void *site)
{
	if (site)
		named_frames_free(&((struct site *)site)->frames);
	free(site);
}

bool js_name_frame(struct js_code_cache *c, const struct heap *h, const struct js_frame *frame,
		   uint64_t anchor, struct named_frames *frames)
{
	enum { SITE_OVERHEAD = 512 };
	struct identity id;

	h->memory->failed = false;
	if (!identify(c, h, frame, &id) || h->memory->failed)
		return false;

	struct site *old = id.key ? pd_map_get(&c->sites, id.key) : NULL, *site = old;

	if (!old || (!old->is_confirmed && old->reading != h->reading)) {
		site = pd_alloc(1, sizeof(*site));
		name(c, h, &id, &site->frames);
		site->reading = h->memory->failed ? 0 : h->reading;
		site->is_confirmed =
		    !h->memory->failed && old && named_frames_equal(&old->frames, &site->frames);
		c->bytes += old || !id.key ? 0 : SITE_OVERHEAD + site->frames.names.size;
		site_free(pd_map_set(&c->sites, id.key, site));
	}
	if (!h->memory->failed)
		named_frames_append(frames, &site->frames, anchor);
	return !h->memory->failed;
}

void js_code_cache_trim(struct js_code_cache *c)
{
	if (c->bytes + c->scripts.bytes > CACHE_BYTES_MAX)
		js_code_cache_free(c);
}

void js_code_cache_free(struct js_code_cache *c)
{
	pd_map_free(&c->streams, free);
	pd_map_free(&c->sites, site_free);
	scripts_free(&c->scripts);
	c->bytes = 0;
}
