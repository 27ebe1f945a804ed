/* Writing file mode, from the records of pipe mode. */
#include "common/stream/perf_file.h"

#include <stdlib.h>
#include <unistd.h>

enum { WORD_BITS = 8 * sizeof(unsigned long) };

struct file_header {
	uint64_t magic, size, attr_size;
	struct pd_section attrs, data, event_types;
	unsigned long features[PD_FEATURES / WORD_BITS];
};

static bool is_feature(const struct pd_record *rec)
{
	struct pd_piece piece;

	return rec->type == PD_RECORD_FEATURE || rec->type == PD_RECORD_TRACING_DATA ||
	       pd_parse_piece(rec, PD_UPDATE_FEATURE, &piece);
}

bool pd_file_take_header_record(struct pd_file_writer *file, const struct pd_record *rec)
{
	struct pd_piece piece;

	if (rec->type == PD_RECORD_ATTR || pd_parse_piece(rec, PD_UPDATE_IDS, &piece))
		return !pd_meta_update(&file->meta, rec);
	if (rec->type == PD_RECORD_BUILD_ID) {
		struct pd_feature *table = &file->meta.features[PD_FEATURE_BUILD_ID];

		table->present = true;
		pd_put32(&table->payload, 0); /* entries have no type */
		pd_put(&table->payload, rec->data + 4, rec->size - 4);
	} else if (!is_feature(rec) || pd_meta_update(&file->meta, rec)) {
		return false;
	}
	if (!file->data.offset)
		pd_put(&file->early, rec->data, rec->size);
	return true;
}

void pd_file_index_aux(struct pd_file_writer *file, uint64_t offset, uint64_t size)
{
	struct pd_feature *index = &file->meta.features[PD_FEATURE_AUXTRACE];

	if (!index->present)
		pd_put64(&index->payload, 0);
	index->present = true;
	pd_put64(&index->payload, offset);
	pd_put64(&index->payload, size);
	memcpy(index->payload.data, &(uint64_t){ index->payload.size / 16 }, 8);
}

/* perf refuses a file whose attrs are larger than its own, so leave off newer fields unless set. */
static size_t common_attr_size(const struct pd_meta *meta)
{
	size_t largest = PERF_ATTR_SIZE_VER0;

	for (size_t n = 0; n < meta->events.count; n++) {
		const struct pd_buffer *attr = &meta->events.items[n]->raw_attr;
		size_t size = attr->size;

		while (size >= PERF_ATTR_SIZE_VER7 + 8 && !pd_load64(attr->data + size - 8))
			size -= 8;
		largest = size > largest ? size : largest;
	}
	return largest;
}

/* Append the ids and the attrs to out, whose first byte will stand at offset base. */
static void put_events(struct pd_file_writer *file, struct pd_buffer *out, uint64_t base)
{
	const struct pd_meta *meta = &file->meta;
	size_t size = common_attr_size(meta);
	uint64_t ids_offset = base + out->size;

	for (size_t n = 0; n < meta->events.count; n++)
		pd_put(out, meta->events.items[n]->ids.items, 8 * meta->events.items[n]->ids.count);
	file->attr_size = size + sizeof(struct pd_section);
	file->attrs = (struct pd_section){ base + out->size, file->attr_size * meta->events.count };
	file->laid_out = meta->events.count + meta->ids.count;
	for (size_t n = 0; n < meta->events.count; n++) {
		const struct pd_event *event = meta->events.items[n];
		unsigned char *attr = memset(pd_extend(out, size), 0, size);

		memcpy(attr, event->raw_attr.data,
		       event->raw_attr.size < size ? event->raw_attr.size : size);
		memcpy(attr + offsetof(struct perf_event_attr, size), &(uint32_t){ (uint32_t)size },
		       4);
		pd_put64(out, ids_offset);
		pd_put64(out, 8 * event->ids.count);
		ids_offset += 8 * event->ids.count;
	}
}

static struct file_header header_of(const struct pd_file_writer *file)
{
	return (struct file_header){ .magic = PD_MAGIC,
				     .size = sizeof(struct file_header),
				     .attr_size = file->attr_size,
				     .attrs = file->attrs,
				     .data = file->data };
}

void pd_file_begin(struct pd_file_writer *file, struct pd_buffer *out, bool outlives_writer)
{
	pd_put_zeros(out, sizeof(struct file_header));
	put_events(file, out, 0);
	file->data.offset = out->size;

	struct file_header header = header_of(file);

	memcpy(out->data, &header, sizeof(header));
	if (outlives_writer)
		pd_put(out, file->early.data, file->early.size);
	file->data.offset = out->size;
	free(file->early.data);
	file->early = (struct pd_buffer){ 0 };
}

static void put_features(const struct pd_meta *meta, struct pd_buffer *out, uint64_t offset)
{
	for (size_t id = 0; id < PD_FEATURES; id++)
		offset += meta->features[id].present ? sizeof(struct pd_section) : 0;
	for (size_t id = 0; id < PD_FEATURES; id++) {
		if (!meta->features[id].present)
			continue;
		pd_put64(out, offset);
		pd_put64(out, meta->features[id].payload.size);
		offset += meta->features[id].payload.size;
	}
	for (size_t id = 0; id < PD_FEATURES; id++)
		pd_put(out, meta->features[id].payload.data, meta->features[id].payload.size);
}

void pd_file_finish(struct pd_file_writer *file, struct pd_output *output, uint64_t end)
{
	struct pd_buffer rest = { 0 };

	file->data.size = end - file->data.offset;
	put_features(&file->meta, &rest, end);
	if (file->laid_out != file->meta.events.count + file->meta.ids.count)
		put_events(file, &rest, end); /* some were declared after the data began */
	pd_output_write(output, rest.data, rest.size);
	free(rest.data);

	struct file_header header = header_of(file);

	for (size_t id = 0; id < PD_FEATURES; id++)
		header.features[id / WORD_BITS] |= (unsigned long)file->meta.features[id].present
						   << id % WORD_BITS;
	lseek(output->fd, 0, SEEK_SET);
	pd_output_write(output, &header, sizeof(header));
	pd_meta_free(&file->meta);
}
