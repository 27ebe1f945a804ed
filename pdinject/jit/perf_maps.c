#include "pdinject/jit/perf_maps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/io.h"
#include "common/binary/jit_code.h"
#include "common/binary/recorded.h"
#include "common/record/date.h"
#include "common/stream/order.h"

enum { TAIL = 256, PAUSE = PD_SECOND / 20 };

struct watch {
	int32_t pid;
	long inner;
	uint64_t time;	  /* of its first generated code */
	time_t born;	  /* a map that is older was another process's; 0 if that is not known */
	int process, tmp; /* its folders, which outlast its container; or -1 */
	char *copy;
	off_t copied;
	bool failed;
};

struct perf_maps {
	const struct pd_meta *meta;
	const char *cache;
	const struct sink *next;
	PD_ARRAY(struct watch) watches;
	uint64_t epoch; /* 0 until a private record gives it */
	uint64_t due;
	bool is_done; /* an earlier stage has made the copies */
	struct pd_buffer record;
};

struct perf_maps *perf_maps_new(const struct pd_meta *meta, const char *cache,
				const struct sink *next)
{
	struct perf_maps *m = pd_alloc(1, sizeof(*m));

	*m = (struct perf_maps){ .meta = meta, .cache = cache, .next = next };
	return m;
}

static time_t birth_of(int process)
{
	enum { START_FIELD = 20 }; /* counted from the end of its name */
	char text[1024] = "";
	int fd = openat(process, "stat", O_RDONLY | O_CLOEXEC);
	const char *at =
	    fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;

	if (fd >= 0)
		close(fd);
	for (int n = 0; at && n < START_FIELD; n++)
		at = strchr(at + 1, ' ');
	return at ? (time_t)((pd_clock_read(CLOCK_REALTIME) - pd_clock_read(CLOCK_BOOTTIME)) /
			     PD_SECOND) +
			(time_t)(strtoll(at, NULL, 10) / sysconf(_SC_CLK_TCK))
		  : 0;
}

/* Some runtimes write the whole map anew, and then it no longer has the copy's end. */
static bool continues(int map, int copy, off_t copied)
{
	char ours[TAIL], theirs[TAIL];
	size_t size = (size_t)MIN(copied, TAIL);

	return pread(map, theirs, size, copied - (off_t)size) == (ssize_t)size &&
	       pread(copy, ours, size, copied - (off_t)size) == (ssize_t)size &&
	       memcmp(ours, theirs, size) == 0;
}

/* With a map of -1, this only makes the copy exist, which says that there is no other to use. */
static void extend_copy(struct watch *w, int map, off_t size)
{
	pd_make_folders(w->copy, 0700);

	int copy = open(w->copy, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	bool ok = copy >= 0;

	if (ok && map >= 0 && !continues(map, copy, w->copied)) {
		w->copied = 0;
		ok = ftruncate(copy, 0) == 0;
	}
	ok = ok && lseek(copy, w->copied, SEEK_SET) >= 0;
	for (ssize_t sent = 1; ok && sent && w->copied < size; ok = sent >= 0)
		sent = sendfile(copy, map, &w->copied, (size_t)(size - w->copied));
	if (!ok && !w->failed)
		pd_warn("cannot write %s: %s", w->copy, strerror(errno));
	w->failed |= !ok;
	if (copy >= 0)
		close(copy);
}

/* A link might lead out of a container, or to a file that only we may read. */
static void update(const struct perf_maps *m, struct watch *w)
{
	char *name = pd_format("%sperf-%ld.map", w->tmp < 0 ? "/tmp/" : "", w->inner);
	int map = openat(w->tmp, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	time_t born = w->born || !w->time || !m->epoch
			  ? w->born
			  : (time_t)((w->time + m->epoch) / PD_SECOND) - 1;
	struct stat status;

	free(name);
	if (map < 0)
		return;
	if (fstat(map, &status) == 0 && S_ISREG(status.st_mode) && status.st_mtime >= born &&
	    status.st_size != w->copied)
		extend_copy(w, map, status.st_size);
	close(map);
}

static bool has_ended(const struct watch *w)
{
	return w->process < 0 || faccessat(w->process, "root", F_OK, 0) != 0;
}

static void close_watch(const struct perf_maps *m, struct watch *w)
{
	bool ended = has_ended(w);

	update(m, w);
	if (ended && !w->copied)
		extend_copy(w, -1, 0);
	if (w->copied)
		pd_note("cached the perf map of process %" PRId32 " as %s", w->pid, w->copy);
	if (w->process >= 0)
		close(w->process);
	if (w->tmp >= 0)
		close(w->tmp);
	free(w->copy);
}

static void end_watch(struct perf_maps *m, struct watch *w)
{
	close_watch(m, w);
	*w = m->watches.items[--m->watches.count];
}

static struct watch *watch_of(struct perf_maps *m, int32_t pid)
{
	for (struct watch *w = m->watches.items; w && w < m->watches.items + m->watches.count; w++)
		if (w->pid == pid)
			return w;
	return NULL;
}

static void begin_watch(struct perf_maps *m, const struct pd_mmap *mmap, uint64_t time,
			const struct pd_chunk *chunk)
{
	struct pd_private priv = { PD_PRIVATE_PERF_MAP, time, mmap->pid, mmap->pid, .data = { 0 } };
	struct watch w = { mmap->pid, mmap->pid, time, .process = -1, .tmp = -1 };
	struct pd_map_id id;

	if (pd_process_presence(w.pid, mmap->start) == PD_PRESENT) {
		char *path = pd_format("/proc/%" PRId32, w.pid);

		w.process = open(path, O_PATH | O_CLOEXEC);
		w.tmp = openat(w.process, "root/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
		w.inner = pd_inner_pid(w.pid);
		w.born = birth_of(w.process);
		free(path);
	}
	arc4random_buf(&id, sizeof(id));
	w.copy = pd_cached_map_path(m->cache, id);
	*PD_PUSH(m->watches) = w;
	m->record.size = 0;
	pd_private_begin(&m->record, &priv);
	pd_put_varint(&m->record, id.words[0]);
	pd_put_varint(&m->record, id.words[1]);
	pd_private_end(&m->record, 0);
	sink_push_all(m->next, &m->record, chunk);
}

/* One that was gone before we came stays until its pid is used again, or its exit is recorded. */
static void update_all(struct perf_maps *m)
{
	if (!m->watches.count || pd_clock_read(CLOCK_MONOTONIC) < m->due)
		return;
	for (size_t n = m->watches.count; n--;) {
		struct watch *w = &m->watches.items[n];

		if (w->process >= 0 && has_ended(w))
			end_watch(m, w);
		else if (w->process >= 0)
			update(m, w);
	}
	m->due = pd_clock_read(CLOCK_MONOTONIC) + PAUSE;
}

static void take_task(struct perf_maps *m, const struct pd_record *rec)
{
	struct pd_cursor body = pd_body(rec);
	int32_t pid = (int32_t)pd_u32(&body);
	struct watch *w = watch_of(m, pid);
	struct pd_task task;

	if (!w || pd_record_time(m->meta, rec) <= w->time)
		return;
	if (rec->type == PERF_RECORD_COMM ? rec->misc & PERF_RECORD_MISC_COMM_EXEC
					  : pd_parse_task(rec, &task) && task.tid == pid &&
						(rec->type == PERF_RECORD_FORK || has_ended(w)))
		end_watch(m, w);
}

void perf_maps_push(void *maps, const struct pd_record *rec, const struct pd_chunk *chunk)
{
	struct perf_maps *m = maps;
	struct pd_private priv;
	struct pd_mmap mmap;

	if (rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) {
		if (pd_parse_mmap(rec, &mmap) && mmap.pid > 0 && pd_mmap_is_generated(&mmap) &&
		    !m->is_done && !watch_of(m, mmap.pid) && !pd_is_elsewhere(m->meta))
			begin_watch(m, &mmap, pd_record_time(m->meta, rec), chunk);
	} else if (rec->type == PERF_RECORD_FORK || rec->type == PERF_RECORD_EXIT ||
		   rec->type == PERF_RECORD_COMM) {
		take_task(m, rec);
	} else if (rec->type == PD_RECORD_FINISHED_ROUND) {
		update_all(m);
	} else if (pd_parse_private(rec, &priv)) {
		if (priv.kind == PD_PRIVATE_CLOCK)
			m->epoch = pd_private_epoch(priv);
		m->is_done |= priv.kind == PD_PRIVATE_PERF_MAP;
	}
	sink_push(m->next, rec, chunk);
}

void perf_maps_finish(struct perf_maps *m)
{
	for (size_t n = 0; n < m->watches.count; n++)
		close_watch(m, &m->watches.items[n]);
	free(m->watches.items);
	free(m->record.data);
	free(m);
}
