/* Opening an input: telling its form, and finding each recording in it. */
#include "common/stream/reader_state.h"

#include <byteswap.h>
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/record/date.h"

static const char old_magic[8] = "PERFFILE"; /* the same in either byte order */

bool pd_reader_is_magic(const unsigned char *bytes)
{
	return pd_load64(bytes) == PD_MAGIC || pd_load64(bytes) == bswap_64(PD_MAGIC) ||
	       memcmp(bytes, old_magic, sizeof(old_magic)) == 0;
}

static bool starts_with(const struct pd_source *s, const char *bytes, size_t size)
{
	return pd_source_left(s) >= size && memcmp(s->pos, bytes, size) == 0;
}

bool pd_reader_begins_as_magic(const unsigned char *bytes, size_t size)
{
	return memcmp(bytes, "PERFILE2", MIN(size, 8)) == 0 ||
	       memcmp(bytes, "2ELIFREP", MIN(size, 8)) == 0;
}

static bool starts_as_header(const struct pd_source *s)
{
	return pd_reader_begins_as_magic(s->pos, pd_source_left(s));
}

static const char *what_else(const struct pd_source *s)
{
	size_t size = pd_source_left(s), text = 0;

	if (s->error)
		return s->error;
	if (!size)
		return "the input is empty; check that the command before this one ran";
	if (starts_with(s, "\x1f\x8b", 2))
		return "this is gzip data, not a recording; pass it through zcat";
	if (starts_with(s, "\3757zXZ", 5))
		return "this is xz data, not a recording; pass it through xzcat";
	if (starts_with(s, "\177ELF", 4))
		return "this is an ELF file, not a recording";
	if (starts_as_header(s))
		return "the header is cut off; check that its writer finished";
	while (text < size && (isprint(s->pos[text]) || isspace(s->pos[text])))
		text++;
	return text == size || text >= 16 ? "this is text, not a recording"
					  : "this is not a recording: it lacks the mark PERFILE2";
}

void pd_reader_synthesize(struct pd_reader *in, struct pd_buffer *records, uint64_t offset)
{
	struct pd_source *synthesized = &in->state->synthesized;

	if (in->on_refill)
		in->on_refill(in->context, false);
	pd_source_close(synthesized);
	if (records->size) {
		synthesized->chunk = pd_chunk_new(synthesized->pool, records->size);
		synthesized->chunk->derived = true;
		synthesized->chunk->offset = offset;
		synthesized->pos = memcpy(synthesized->chunk->data, records->data, records->size);
		synthesized->end = synthesized->pos + records->size;
	}
	free(records->data);
}

/*
 * Read a file's header.  Its sections are found by their offsets, so if the file was cut and
 * another follows, the place where that one begins must be known first.
 */
static bool read_header(struct pd_reader *in, uint64_t base, struct pd_buffer *records)
{
	struct pd_reader_state *s = in->state, silent = { .damage_count = PD_DAMAGE_SHOWN };
	struct pd_reader trial = { .name = in->name, .foreign = in->foreign, .state = &silent };
	struct pd_file_plan *plan = &s->plan;
	uint64_t size = s->outer.file_size;
	int fd = s->outer.fd;
	bool sound = pd_file_read_header(&trial, fd, base, size, records, plan) && !trial.damaged;
	unsigned char next[8];

	if (sound && (plan->end == size ||
		      (pread(fd, next, 8, (off_t)plan->end) == 8 && pd_reader_is_magic(next))))
		return true;

	uint64_t to = sound ? MIN(plan->end, size) : size,
		 end = pd_file_find_start(fd, base + 1, to);

	records->size = 0;

	bool ok = pd_file_read_header(in, fd, base, end < to ? end : size, records, plan);

	plan->end = end < to ? end : plan->end;
	s->another = !ok && end < to;
	return ok;
}

static bool begin_file(struct pd_reader *in)
{
	struct pd_reader_state *s = in->state;
	struct pd_buffer records = { 0 };
	uint64_t base = pd_source_tell(&s->outer);

	pd_source_spool(&s->outer);
	if (s->outer.error)
		pd_reader_damage(in, s->outer.file_size, "%s", s->outer.error);
	s->outer.error = NULL;

	bool ok = read_header(in, base, &records);

	pd_reader_synthesize(in, &records, base);
	if (ok)
		pd_source_seek(&s->outer, s->plan.data_start, MIN(s->plan.data_end, s->plan.end));
	else if (s->another)
		pd_source_seek(&s->outer, s->plan.end, UINT64_MAX);
	if (s->plan.killed && !in->damaged)
		in->ending = PD_RECORDER_KILLED;
	if (ok && s->plan.killed)
		pd_warn("%s: byte %" PRIu64 ": the header gives no data size, so the recorder was "
			"killed or still runs; reading to the end of the file",
			in->name, base + 48);
	return ok;
}

/* If so, go to the recording that begins within it. */
static bool is_header_cut(struct pd_reader *in)
{
	struct pd_reader_state *s = in->state;

	if (!pd_source_fill(&s->outer, PD_PIPE_HEADER_SIZE) ||
	    !pd_reader_begins_as_magic(s->outer.pos, 1))
		return false;

	size_t cut = pd_reader_find_cut(in, PD_PIPE_HEADER_SIZE, true);

	if (cut)
		pd_reader_damage(in, s->start,
				 "the header is cut off, where another stream begins");
	s->outer.pos += cut;
	return s->another = cut;
}

static bool begin_recording(struct pd_reader *in)
{
	struct pd_reader_state *s = in->state;
	struct pd_source *outer = &s->outer;

	s->ended = true;
	s->another = s->lost_framing = s->is_bad = s->order_stated = outer->may_map = false;
	s->plan = (struct pd_file_plan){ 0 };
	s->number++;
	s->start = pd_source_tell(outer);
	if (is_header_cut(in))
		return false;
	if (!pd_source_fill(outer, PD_PIPE_HEADER_SIZE) || !pd_reader_is_magic(outer->pos)) {
		if (s->number == 1 && pd_source_left(outer) && !starts_as_header(outer)) {
			in->other = outer;
			in->other_kind = what_else(outer);
		} else {
			pd_reader_damage(in, pd_source_tell(outer), "%s", what_else(outer));
		}
		return false;
	}

	uint64_t size = pd_load64(outer->pos + 8);

	in->foreign = starts_with(outer, old_magic, sizeof(old_magic))
			  ? size > bswap_64(size)
			  : pd_load64(outer->pos) != PD_MAGIC;
	size = in->foreign ? bswap_64(size) : size;
	in->file_mode = size != PD_PIPE_HEADER_SIZE;
	if (in->file_mode && size != PD_FILE_HEADER_SIZE && size != PD_EARLY_HEADER_SIZE) {
		pd_reader_damage(in, pd_source_tell(outer) + 8,
				 "a header of %" PRIu64 " bytes is neither a pipe's (16) nor a "
				 "file's (104)",
				 size);
		return false;
	}
	if (!in->file_mode)
		outer->pos += PD_PIPE_HEADER_SIZE;
	else if (!begin_file(in))
		return false;
	outer->may_map = !in->foreign; /* a foreign one is converted in place */
	s->ended = false;
	return true;
}

static int compare_falling(const void *a, const void *b)
{
	return PD_COMPARE(*(const unsigned long *)b, *(const unsigned long *)a);
}

/* Takes over the folder, and returns its file "data". */
static int open_folder(struct pd_reader_state *s, int fd)
{
	DIR *dir = fdopendir(dup(fd));
	char *end;

	for (struct dirent *entry; dir && (entry = readdir(dir));) {
		if (strncmp(entry->d_name, "data.", 5) != 0 || !isdigit((uint8_t)entry->d_name[5]))
			continue;

		unsigned long number = strtoul(entry->d_name + 5, &end, 10);

		if (!*end)
			*PD_PUSH(s->parts) = number;
	}
	if (dir)
		closedir(dir);
	if (s->parts.count)
		qsort(s->parts.items, s->parts.count, sizeof(*s->parts.items), compare_falling);
	s->folder = fd;
	s->folder_name = s->name;
	s->name = pd_format("%s/data", s->folder_name);
	return openat(fd, "data", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

bool pd_reader_next_part(struct pd_reader *in)
{
	struct pd_reader_state *s = in->state;

	if (!s->parts.count)
		return false;
	free(s->name);
	in->name = s->name =
	    pd_format("%s/data.%lu", s->folder_name, s->parts.items[--s->parts.count]);

	int fd = openat(s->folder, strrchr(s->name, '/') + 1, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const char *error = fd < 0 ? strerror(errno) : NULL;

	pd_source_close(&s->inner);
	pd_source_close(&s->outer);
	pd_source_open(&s->outer, &s->pool, fd);
	s->outer.error = error;
	s->outer.may_map = !in->foreign;
	s->plan = (struct pd_file_plan){ 0 };
	return true;
}

struct pd_reader *pd_reader_from(int fd, const char *name)
{
	struct pd_reader *in = pd_alloc(1, sizeof(*in));
	struct pd_reader_state *s = in->state = pd_alloc(1, sizeof(*s));

	s->name = pd_strdup(name);
	s->folder = -1;
	s->show_progress = isatty(STDERR_FILENO) && pd_verbosity(0) >= 0;
	if (fstat(fd, &s->identity) == 0 && S_ISDIR(s->identity.st_mode))
		fd = open_folder(s, fd);
	in->name = s->name;
	pd_source_open(&s->outer, &s->pool, fd);
	pd_source_open(&s->inner, &s->pool, -1);
	pd_source_open(&s->synthesized, &s->pool, -1);
	if (fd < 0)
		s->outer.error = "cannot be read, and a folder made by --threads has such a file";
	if (pd_source_fill(&s->outer, 4) && starts_with(&s->outer, "\x28\xb5\x2f\xfd", 4))
		pd_source_unzip(&s->outer);
	if (begin_recording(in) || s->another || in->other)
		return in;
	pd_reader_close(in);
	return NULL;
}

static void report_shrunk_file(int number)
{
	static const char text[] = "pd: a file was cut short while it was being read\n";

	(void)number;
	(void)!write(STDERR_FILENO, text, sizeof(text) - 1);
	_exit(EXIT_FAILURE);
}

/* Ctrl-C reaches the whole pipeline, but only the recorder should stop at the first. */
static void handle_signals(bool on_pipe)
{
	struct sigaction once = { .sa_handler = pd_ignore_signal,
				  .sa_flags = (int)(SA_RESETHAND | SA_RESTART) };
	struct sigaction old;

	if (on_pipe && sigaction(SIGINT, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
		sigaction(SIGINT, &once, NULL);
	signal(SIGBUS, report_shrunk_file);
}

struct pd_reader *pd_reader_open_any(const char *input, bool force)
{
	const char *path = input ? input : isatty(STDIN_FILENO) ? "perf.data" : "-";
	bool named = strcmp(path, "-") != 0;
	int fd = named ? open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC)
		       : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	struct stat st;

	if (fd < 0 && !input && errno == ENOENT)
		pd_fail("no input: there is no ./perf.data; use -i FILE, or pipe from pdrecord");
	if (fd < 0 || fstat(fd, &st) != 0)
		pd_fail_errno("%s", named ? path : "stdin");

	bool on_pipe = S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode);

	if (named && !on_pipe && !force && st.st_uid != 0 && st.st_uid != geteuid())
		pd_fail("%s: belongs to neither you nor root; use -f to read it anyway", path);
	handle_signals(on_pipe);

	struct pd_reader *in = pd_reader_from(fd, named ? path : "stdin");

	if (!in)
		exit(EXIT_FAILURE);
	in->is_live = on_pipe;
	return in;
}

struct pd_reader *pd_reader_open(const char *input, bool force)
{
	struct pd_reader *in = pd_reader_open_any(input, force);

	if (in->other)
		pd_fail("%s: byte 0: %s; if it is another tool's profile, give it to pdhist",
			in->name, in->other_kind);
	return in;
}

static void name_bad_recording(const struct pd_reader *in)
{
	const struct pd_reader_state *s = in->state;
	uint64_t date = in->date ? in->date : s->earlier_date;
	char text[PD_DATE_TEXT] = "";

	pd_error("%s: stream %" PRIu64 ", which begins at byte %" PRIu64 "%s%s, is damaged%s",
		 in->name, s->number, s->start,
		 in->date ? " and is dated "
		 : date	  ? " and follows one dated "
			  : "",
		 date ? pd_date_text(date, text) : "",
		 s->another ? "; going on with the next" : "");
}

bool pd_reader_next(struct pd_reader *in)
{
	struct pd_reader_state *s = in->state;
	struct pd_source *outer = &s->outer;

	s->another |= s->lost_framing && pd_reader_skip_to_start(in);
	if (s->is_bad && (s->another || s->number > 1))
		name_bad_recording(in);
	s->is_bad = s->lost_framing = false;
	if (!s->another)
		return false;
	s->earlier_date = in->date;
	in->date = 0;
	pd_meta_free(&in->meta);
	pd_source_close(&s->inner);
	pd_source_close(&s->synthesized);
	if (outer->seekable) /* drop any mapping, since the next may have to be converted */
		pd_source_seek(outer, pd_source_tell(outer), UINT64_MAX);
	if (!begin_recording(in) && !s->another && pd_source_left(outer)) {
		outer->pos++; /* it counts as an empty one */
		s->lost_framing = true;
	}
	return true;
}

bool pd_reader_reads(const struct pd_reader *in, const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && st.st_dev == in->state->identity.st_dev &&
	       st.st_ino == in->state->identity.st_ino;
}

bool pd_reader_close(struct pd_reader *in)
{
	struct pd_reader_state *s = in->state;

	pd_progress(NULL);
	if (s->another)
		pd_reader_damage(
		    in, pd_source_tell(&s->outer),
		    "a second recording begins here; only pdhist and pdprint take several");
	if (s->damage_count > PD_DAMAGE_SHOWN)
		pd_error("%s: %" PRIu64 " more damaged places", in->name,
			 s->damage_count - PD_DAMAGE_SHOWN);
	pd_note("%s: read to byte %" PRIu64 ", in %s mode and %s byte order", in->name,
		pd_source_tell(&s->outer), in->file_mode ? "file" : "pipe",
		in->foreign ? "the other" : "this machine's");

	bool whole = !in->damaged;

	pd_source_close(&s->outer);
	pd_source_close(&s->inner);
	pd_source_close(&s->synthesized);
	pd_chunk_pool_free(&s->pool);
	pd_meta_free(&in->meta);
	if (s->folder >= 0)
		close(s->folder);
	free(s->feature.data);
	free(s->parts.items);
	free(s->folder_name);
	free(s->name);
	free(s);
	free(in);
	return whole;
}

void pd_reader_refuse_overwrite(const struct pd_reader *in, const char *output, const char *role)
{
	if (output && pd_reader_reads(in, output))
		pd_misuse("-o %s: that is the %s; choose another name for the text", output, role);
}
