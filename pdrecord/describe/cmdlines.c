#include "pdrecord/describe/cmdlines.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/record/sideband.h"
#include "common/stream/order.h"

enum { CMDLINE_MAX = 4096, TIME_MAX = 24 };

static size_t read_file(int folder, const char *name, char *text, size_t room)
{
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, text, room);

	if (fd >= 0)
		close(fd);
	return size > 0 ? (size_t)size : 0;
}

/* A process that has another name by now has run something else, or its pid has been reused. */
static void put_one(struct pd_buffer *records, int32_t pid, const char *comm, uint64_t time)
{
	char path[32], name[32], data[TIME_MAX + CMDLINE_MAX + 1];
	size_t used = 1 + (size_t)snprintf(data, TIME_MAX, "%" PRIu64, time);

	snprintf(path, sizeof(path), "/proc/%d", pid);

	int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return;

	size_t size = read_file(folder, "cmdline", data + used, CMDLINE_MAX);
	size_t length = read_file(folder, "comm", name, sizeof(name));

	close(folder);
	if (!size || length != strlen(comm) + 1 || memcmp(name, comm, length - 1) != 0)
		return;
	if (data[used + size - 1]) /* it was cut */
		data[used + size++] = '\0';
	pd_put_pieces(records, PD_UPDATE_CMDLINE, (uint32_t)pid, data, used + size);
}

void cmdlines_put(struct pd_buffer *records, size_t start, size_t end, const struct pd_meta *meta)
{
	for (size_t at = start; at < end;) {
		struct pd_record rec = pd_record_at(records->data + at);
		struct pd_comm comm;

		at += rec.size + pd_payload_size(&rec);
		if (rec.type != PERF_RECORD_COMM || !pd_parse_comm(&rec, &comm) ||
		    comm.pid != comm.tid)
			continue;

		/* Those that were running already are described with no time. */
		uint64_t time = meta ? pd_record_time(meta, &rec) : 0;

		if (!meta || rec.misc & PERF_RECORD_MISC_COMM_EXEC)
			put_one(records, comm.pid, comm.comm, time);
	}
}
