#include <sys/param.h>

#include "pdauxdecode/spe/spe.h"

enum { OVERLAP_MIN = 9 }; /* a timestamp packet; fewer bytes may match by chance */

size_t overlap_find(const struct buffer_end *last, const struct aux_data *data)
{
	const unsigned char *first = data->bytes.pos;
	size_t size = pd_left(&data->bytes);

	if (last->size < OVERLAP_MIN || last->position - data->position <= AUX_PADDING_MAX)
		return 0;

	const unsigned char *found = memmem(first, size, last->bytes, last->size);

	if (found)
		return (size_t)(found - first) + last->size;
	for (size_t part = MIN(size, last->size); part >= OVERLAP_MIN; part--)
		if (memcmp(first, last->bytes + last->size - part, part) == 0)
			return part;
	return 0;
}

void overlap_note(struct buffer_end *last, const struct aux_data *data, size_t used)
{
	last->position = data->position + pd_left(&data->bytes);
	if (!used)
		return;
	last->size = MIN(used, BUFFER_END_MAX);
	memcpy(last->bytes, data->bytes.pos + used - last->size, last->size);
}
