/*
 * V8's .cpuprofile, as Node and Chrome write it: a tree of nodes, each sample's node, and the
 * microseconds from each sample to the one before.  As in Chrome, a sample lasts until the next.
 */
#include <ctype.h>
#include <inttypes.h>
#include <json.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/binary/javascript.h"
#include "pdhist/formats/formats.h"

enum { JSON_SIZE_MAX = 128 << 20 }; /* json-c needs about 30 times as much */

struct node {
	json_object *json;
	struct node *parent;
	char *symbol, *variant, *file;
	uint32_t stack;
	bool is_placed, is_idle;
	size_t
	    line_index; /* V8 counts a node's samples by line, but does not say which was where */
	int64_t line_ticks;
};

struct parser {
	struct profile *profile;
	struct pd_map nodes; /* by id */
	uint32_t object;
};

struct timed_sample {
	int64_t time;
	struct node *node;
};

static json_object *member(const json_object *object, const char *name)
{
	return json_object_object_get(object, name);
}

static size_t length_of(const json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static int64_t number_at(const json_object *array, size_t n)
{
	return json_object_get_int64(json_object_array_get_idx(array, n));
}

static const char *text_of(const json_object *object, const char *name)
{
	const char *text = json_object_get_string(member(object, name));

	return text ? text : "";
}

static json_object *parse_json(struct byte_stream *s)
{
	struct pd_cursor c = byte_stream_peek(s, JSON_SIZE_MAX + 1);

	if (pd_left(&c) > JSON_SIZE_MAX)
		pd_fail("%s: a .cpuprofile may have at most %d MB", s->in->name,
			JSON_SIZE_MAX >> 20);

	json_tokener *tokener = json_tokener_new();
	json_object *root = json_tokener_parse_ex(tokener, (const char *)c.pos, (int)pd_left(&c));
	enum json_tokener_error error = json_tokener_get_error(tokener);
	size_t end = json_tokener_get_parse_end(tokener);

	while (root && end < pd_left(&c) && isspace(c.pos[end]))
		end++;
	for (size_t n = s->line = 1; n <= end; n++)
		s->line += c.pos[n - 1] == (unsigned char)s->newline;
	if (!root || end < pd_left(&c))
		pd_reader_damage(s->in, end, "line %" PRIu64 ": bad JSON: %s", s->line,
				 root				  ? "more follows the profile"
				 : error == json_tokener_continue ? "it is cut off"
								  : json_tokener_error_desc(error));
	json_tokener_free(tokener);
	return root;
}

/*
 * V8's own entries, such as "(garbage collector)" and "RegExp: a+b", keep their names.  Positions
 * tell namesakes apart.
 */
static struct node *node_new(json_object *json)
{
	const json_object *frame = member(json, "callFrame");
	const char *name = text_of(frame, "functionName");
	bool is_own = *name == '(' || strncmp(name, "RegExp: ", strlen("RegExp: ")) == 0;
	struct node *node = pd_alloc(1, sizeof(*node));

	node->json = json;
	node->file = pd_js_path(text_of(frame, "url"));
	node->is_idle = !*node->file && strcmp(name, "(idle)") == 0;
	node->is_placed = !*node->file && strcmp(name, "(root)") == 0;
	node->symbol = !*node->file && is_own ? pd_strdup(name) : pd_js_symbol(name, node->file);
	if (*node->file)
		node->variant =
		    pd_js_variant(json_object_get_int(member(frame, "lineNumber")) + INT64_C(1),
				  json_object_get_int(member(frame, "columnNumber")) + INT64_C(1));
	return node;
}

static void node_free(void *pointer)
{
	struct node *node = pointer;

	if (!node)
		return;
	free(node->symbol);
	free(node->variant);
	free(node->file);
	free(node);
}

static struct node *node_of(const struct parser *r, int64_t id)
{
	return pd_map_get(&r->nodes, (uint64_t)id);
}

/* A node lists its children; but in a trace from Chrome, it names its parent. */
static void read_nodes(struct parser *r, const json_object *nodes)
{
	struct node *node;

	for (size_t n = 0; n < length_of(nodes); n++) {
		json_object *json = json_object_array_get_idx(nodes, n);
		uint64_t id = (uint64_t)json_object_get_int64(member(json, "id"));

		node_free(pd_map_set(&r->nodes, id, node_new(json)));
	}
	for (size_t at = 0; (node = pd_map_next(&r->nodes, &at));) {
		const json_object *children = member(node->json, "children");

		if (member(node->json, "parent"))
			node->parent =
			    node_of(r, json_object_get_int64(member(node->json, "parent")));
		for (size_t n = 0; n < length_of(children); n++)
			if (node_of(r, number_at(children, n)))
				node_of(r, number_at(children, n))->parent = node;
	}
}

static struct named_frame frame_of(const struct parser *r, const struct node *node)
{
	return (struct named_frame){ node->symbol, node->variant, *node->file ? node->file : NULL,
				     .object = r->object };
}

/* Each node is marked on the way up, so a cycle ends the walk as a root does. */
static uint32_t stack_of(struct parser *r, struct node *leaf)
{
	PD_ARRAY(struct node *) path = { 0 };

	for (struct node *node = leaf; node && !node->is_placed; node = node->parent) {
		node->is_placed = true;
		*PD_PUSH(path) = node;
	}
	while (path.count) {
		struct node *node = path.items[--path.count];
		struct named_frame frame = frame_of(r, node);

		node->stack =
		    profile_call(r->profile, node->parent ? node->parent->stack : 0, &frame);
	}
	free(path.items);
	return leaf->stack;
}

/* Deal the node's samples out to its lines, so that each line gets as many as V8 has counted. */
static uint32_t next_line(struct node *node)
{
	const json_object *lines = member(node->json, "positionTicks");

	for (; node->line_index < length_of(lines); node->line_index++, node->line_ticks = 0) {
		const json_object *line = json_object_array_get_idx(lines, node->line_index);

		if (node->line_ticks++ < json_object_get_int64(member(line, "ticks")))
			return (uint32_t)json_object_get_int(member(line, "line"));
	}
	return 0;
}

static int compare_times(const void *a, const void *b)
{
	return PD_COMPARE(((const struct timed_sample *)a)->time,
			  ((const struct timed_sample *)b)->time);
}

/* Time in "(idle)" is not CPU time, but the thread's wait for its next event. */
static void add_sample(struct parser *r, const struct timed_sample *sample, int64_t end)
{
	struct named_frame leaf = frame_of(r, sample->node);
	bool is_idle = sample->node->is_idle;
	struct pd_row row = {
		.samples = 1,
		.period = (uint64_t)(end - sample->time) * PD_MICROSECOND,
		.time = MAX((uint64_t)sample->time * PD_MICROSECOND, 1),
		.event = profile_event(r->profile, is_idle ? PD_OFF_CPU_EVENT : "cpu-clock", NULL),
		.stack = stack_of(r, sample->node),
	};

	leaf.line = next_line(sample->node);
	profile_add(r->profile, row, &leaf);
}

static int64_t clamp_time(int64_t microseconds)
{
	return MAX(MIN(microseconds, INT64_MAX / PD_MICROSECOND), -(INT64_MAX / PD_MICROSECOND));
}

/* A delta may be negative, as V8 takes some samples out of turn. */
static void read_samples(struct parser *r, const json_object *root, struct pd_reader *in)
{
	const json_object *ids = member(root, "samples"), *deltas = member(root, "timeDeltas");
	size_t count = MIN(length_of(ids), length_of(deltas)), unknown = length_of(ids) - count;
	struct timed_sample *all = pd_alloc(count + 1, sizeof(*all));
	int64_t time = clamp_time(json_object_get_int64(member(root, "startTime")));

	for (size_t n = 0; n < count; n++) {
		time = clamp_time(time + clamp_time(number_at(deltas, n)));
		all[n] = (struct timed_sample){ MAX(time, 0), node_of(r, number_at(ids, n)) };
	}
	if (count) {
		mergesort(all, count, sizeof(*all), compare_times);
		time = all[count - 1].time;
		all[count].time = time + (time - all[0].time) / (int64_t)MAX(count - 1, 1);
	}
	for (size_t n = 0; n < count; n++) {
		if (all[n].node)
			add_sample(r, &all[n], all[n + 1].time);
		else
			unknown++;
	}
	if (unknown)
		pd_reader_damage(in, PD_NO_OFFSET,
				 "left out %zu samples that have no node or no time", unknown);
	free(all);
}

static void read_cpuprofile(struct byte_stream *s, struct profile *p)
{
	json_object *root = parse_json(s);
	struct parser r = { .profile = p, .object = profile_object(p, "[js]", NULL) };

	profile_event(p, "cpu-clock", NULL);
	if (root && (!member(root, "nodes") || !member(root, "samples")))
		pd_reader_damage(
		    s->in, PD_NO_OFFSET,
		    "this JSON is no .cpuprofile, which has \"nodes\" and \"samples\"");
	read_nodes(&r, member(root, "nodes"));
	read_samples(&r, root, s->in);
	pd_map_free(&r.nodes, node_free);
	json_object_put(root);
}

const struct format cpuprofile_format = { .knows_start = format_is_json, .read = read_cpuprofile };
