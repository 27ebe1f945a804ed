/*
 * A runtime announces its dump by mapping it.  From then on its anonymous mappings are dropped, and
 * each function in the dump gets an ELF file and an MMAP2 record instead.  A dump that ends within
 * a record is lagging: FINISHED_ROUND is withheld until it catches up, so that later stages do not
 * release samples before the mappings that name them.
 */
#include "pdinject/jit/jit.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/record/sideband.h"
#include "common/record/time_conv.h"
#include "common/stream/order.h"
#include "pdinject/jit/object.h"

/* Later stages hold all that comes between rounds, so a lagging dump is awaited only this long. */
enum { WITHHELD_MAX = 256 << 20 };

struct runtime {
	int32_t pid;
	char *path; /* of its dump, as it knows it */
	int folder;
	struct dump dump;
	uint64_t mapped, execed; /* the times of its dump's mapping, and of the next exec or 0 */
	uint64_t first, reached; /* the times of the first and the last record read */
	uint64_t exited;	 /* the time at which it did, or 0 */
	bool lagging, failed;
};

struct jit {
	struct pd_reader *in;
	const struct pd_meta *meta;
	const struct sink *next;
	PD_ARRAY(struct runtime) runtimes;
	struct pd_time_conv time_conv; /* all zero if there is none */
	struct pd_buffer scratch;
	uint64_t latest;   /* the greatest time so far */
	uint64_t mark;	   /* what that was at the last round passed on */
	uint64_t withheld; /* bytes since then */
	uint64_t dumps, functions;
};

struct jit *jit_new(struct pd_reader *in, const struct pd_meta *meta, const struct sink *next)
{
	struct jit *jit = pd_alloc(1, sizeof(*jit));

	jit->in = in;
	jit->meta = meta;
	jit->next = next;
	return jit;
}

/* What to do about it, if the dump's times cannot be put on the recording's clock; else NULL. */
static const char *clock_cure(const struct jit *jit, const struct dump *dump)
{
	const struct perf_event_attr *attr = &jit->meta->events.items[0]->attr;

	if (!dump->counts_cycles)
		return attr->use_clockid && attr->clockid == CLOCK_MONOTONIC
			   ? NULL
			   : "record again with -k mono";
	if (attr->use_clockid)
		return "record again without -k";
	return jit->time_conv.mult
		   ? NULL
		   : "it counts cycles, and no TIME_CONV record converts them; have "
		     "the runtime use CLOCK_MONOTONIC, and record with -k mono";
}

static void give_up(struct jit *jit, struct runtime *r)
{
	r->failed = true;
	pd_reader_fail(jit->in);
}

static bool write_object(const struct runtime *r, const char *name, const struct jit_code *code,
			 struct pd_build_id *id)
{
	/* Made anew, so that a link left there cannot lead the writing elsewhere. */
	int fd = code->moved
		     ? openat(r->folder, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)
		     : (unlinkat(r->folder, name, 0),
			openat(r->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));

	if (fd < 0)
		return code->moved; /* of code that was never announced */
	*id = code->moved ? pd_build_id_of_elf(fd) : object_build_id(code);

	bool ok = code->moved || object_write(fd, code, id);

	return close(fd) == 0 && ok;
}

static void put_mapping(struct jit *jit, const struct runtime *r, const struct jit_code *code,
			const char *path, const struct pd_build_id *id)
{
	const struct pd_event *event = jit->meta->events.items[0];
	struct pd_buffer *b = &jit->scratch;

	b->size = 0;
	pd_mmap2_begin(b, PERF_RECORD_MISC_USER,
		       &(struct pd_mmap){ .pid = r->pid,
					  .tid = r->pid,
					  .start = code->address,
					  .len = code->size,
					  .pgoff = OBJECT_CODE_OFFSET,
					  .build_id = *id,
					  .prot = PROT_READ | PROT_EXEC,
					  .flags = MAP_PRIVATE,
					  .filename = path });
	pd_put_trailer(b, event,
		       &(struct pd_sample){ .pid = r->pid,
					    .tid = r->pid,
					    .time = r->reached,
					    .id = event->ids.count ? event->ids.items[0] : 0 });

	struct pd_record rec = pd_record_end(b, 0);

	sink_push(jit->next, &rec, jit->in->chunk);
}

static void announce(struct jit *jit, struct runtime *r, const struct jit_code *code)
{
	int folder = (int)(strrchr(r->path, '/') + 1 - r->path);
	struct pd_build_id id = { 0 };
	char life[16] = "";

	/* A new dump numbers its functions anew, and the old one's files are still needed. */
	if (r->dump.rewrites)
		snprintf(life, sizeof(life), ".%" PRIu32, r->dump.rewrites);

	char *path =
	    pd_format("%.*sjitted-%d-%" PRIu64 "%s.so", folder, r->path, r->pid, code->index, life);

	if (!write_object(r, path + folder, code, &id)) {
		pd_error("cannot write %s: %s", path, strerror(errno));
		give_up(jit, r);
	} else if (id.size) {
		put_mapping(jit, r, code, path, &id);
		jit->functions += !code->moved;
	}
	free(path);
}

static void catch_up(struct jit *jit, struct runtime *r)
{
	enum dump_state state = DUMP_AT_END;
	struct jit_code code;
	uint64_t time;

	while (!r->failed && (state = dump_peek(&r->dump, &time)) == DUMP_READY) {
		const char *cure = clock_cure(jit, &r->dump);

		time = r->dump.counts_cycles ? pd_time_of_cycles(&jit->time_conv, time) : time;
		if (cure) {
			pd_error("%s: its clock is not the recording's; %s", r->path, cure);
			give_up(jit, r);
		} else if (time > jit->latest) {
			break;
		} else {
			r->first = r->first ? r->first : time;
			r->reached = time;
			if (dump_read(&r->dump, &code))
				announce(jit, r, &code);
		}
	}
	if (state == DUMP_DAMAGED) {
		pd_error("%s: byte %" PRIu64 ": %s", r->path, r->dump.offset, r->dump.problem);
		give_up(jit, r);
	}
	/* A runtime that writes through a buffer leaves its file ending within a record. */
	r->lagging = state == DUMP_PARTIAL;
}

static void retire(struct runtime *r)
{
	if (r->execed && r->first > r->execed)
		pd_warn("%s: rewritten after an exec before it was read, so the earlier code of "
			"process %d has no names",
			r->path, r->pid);
	if (r->lagging && !r->failed)
		pd_warn("%s: byte %" PRIu64
			": cut off, so later code has no names; let the runtime exit "
			"normally",
			r->path, r->dump.offset);
	dump_close(&r->dump);
	close(r->folder);
	free(r->path);
}

/* Whether the round may be passed on: it releases all up to the mark. */
static bool end_round(struct jit *jit)
{
	bool complete = true;
	size_t kept = 0;

	for (size_t n = 0; n < jit->runtimes.count; n++) {
		struct runtime *r = &jit->runtimes.items[n];

		catch_up(jit, r);
		if (r->exited && r->exited < jit->mark) {
			retire(r);
			continue;
		}
		complete &= !r->lagging || r->exited || r->reached >= jit->mark;
		jit->runtimes.items[kept++] = *r;
	}
	jit->runtimes.count = kept;
	if (!complete && jit->withheld < WITHHELD_MAX)
		return false;
	jit->mark = jit->latest;
	jit->withheld = 0;
	return true;
}

static struct runtime *runtime_of(const struct jit *jit, int32_t pid)
{
	for (size_t n = jit->runtimes.count; n--;)
		if (jit->runtimes.items[n].pid == pid && !jit->runtimes.items[n].exited)
			return &jit->runtimes.items[n];
	return NULL;
}

static bool open_dump(struct runtime *r, char *path)
{
	r->dump.fd = pd_open_regular(path);
	strrchr(path, '/')[1] = 0;
	r->folder = r->dump.fd < 0 ? -1 : open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (r->folder < 0 && r->dump.fd >= 0)
		close(r->dump.fd);
	free(path);
	return r->folder >= 0;
}

/* Whether the dump's name has gone to another file.  One that is rewritten in place keeps it. */
static bool is_replaced(const struct runtime *r)
{
	struct stat held, named;

	return fstat(r->dump.fd, &held) == 0 &&
	       fstatat(r->folder, strrchr(r->path, '/') + 1, &named, 0) == 0 &&
	       (held.st_dev != named.st_dev || held.st_ino != named.st_ino);
}

/* Whether the mapping is to be dropped. */
static bool take_mapping(struct jit *jit, const struct pd_mmap *mmap, uint64_t time)
{
	struct runtime *known = runtime_of(jit, mmap->pid);
	struct runtime r = { .pid = mmap->pid, .mapped = time };

	if (mmap->filename[0] != '/' || fnmatch("*/jit-[0-9]*.dump", mmap->filename, 0) != 0)
		/* The runtime's own memory would cover the functions that lie in it. */
		return known && !known->failed && pd_mmap_is_memory(mmap);
	if (known && strcmp(known->path, mmap->filename) == 0) {
		if (!is_replaced(known))
			return true;
		known->exited = jit->latest;
		r.dump.rewrites = known->dump.rewrites + 1;
	}
	jit->dumps++;
	if (!open_dump(&r, pd_strdup(mmap->filename)) &&
	    !open_dump(&r, pd_format("/proc/%d/root%s", mmap->pid, mmap->filename))) {
		pd_warn("%s: cannot be read, so the code of process %d has no names",
			mmap->filename, mmap->pid);
		return false;
	}
	r.path = pd_strdup(mmap->filename);
	*PD_PUSH(jit->runtimes) = r;
	return true;
}

void jit_push(void *context, const struct pd_record *rec, const struct pd_chunk *chunk)
{
	struct jit *jit = context;
	uint64_t time = pd_record_time(jit->meta, rec);
	struct runtime *r;
	struct pd_comm comm;
	struct pd_mmap mmap;
	struct pd_task task;
	bool pass = true;

	jit->latest = time > jit->latest ? time : jit->latest;
	jit->withheld += rec->size;
	if (rec->type == PD_RECORD_FINISHED_ROUND) {
		pass = end_round(jit);
	} else if (rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) {
		pass = !jit->meta->events.count || !pd_parse_mmap(rec, &mmap) ||
		       !take_mapping(jit, &mmap, time);
	} else if (rec->type == PERF_RECORD_EXIT && pd_parse_task(rec, &task) &&
		   task.pid == task.tid && (r = runtime_of(jit, task.pid))) {
		r->exited = jit->latest;
	} else if (rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC &&
		   pd_parse_comm(rec, &comm) && (r = runtime_of(jit, comm.pid))) {
		if (!r->execed && time > r->mapped)
			r->execed = time;
	} else if (rec->type == PD_RECORD_TIME_CONV) {
		jit->time_conv = pd_parse_time_conv(rec);
	}
	if (pass)
		sink_push(jit->next, rec, chunk);
}

void jit_finish(struct jit *jit)
{
	for (size_t n = 0; n < jit->runtimes.count; n++) {
		catch_up(jit, &jit->runtimes.items[n]);
		retire(&jit->runtimes.items[n]);
	}
	if (!jit->dumps)
		pd_warn("-j: no process mapped a jit-PID.dump; turn on the runtime's jitdump, as "
			"with node --perf-prof");
	pd_note("named %" PRIu64 " generated functions", jit->functions);
	free(jit->runtimes.items);
	free(jit->scratch.data);
	free(jit);
}
