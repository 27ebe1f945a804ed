/* pdauxdecode: turn hardware traces into samples. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/io.h"
#include "common/cli/options.h"
#include "pdauxdecode/auxtrace/decoder.h"
#include "pdauxdecode/cpumsf/cpumsf.h"
#include "pdauxdecode/dispatch.h"

struct options {
	struct pd_options common;
	bool strip, dump;
	const char *dump_dir;
	struct itrace itrace;
};

static void take_itrace(const struct pd_parsed_option *given)
{
	itrace_parse(given->member, given->text);
}

static const struct pd_option options[] = {
	{ "--itrace LETTERS", "which samples to make; the letters are above",
	  PD_INTO(itrace, take_itrace) },
	{ "--strip", "drop what served only the decoding", PD_FLAG(strip) },
	{ "-D, --dump-raw-trace", "print every packet, entry and counter set, not a stream",
	  PD_FLAG(dump) },
	{ "--dump-dir DIR", "write each CPU's raw CPU-MSF data to DIR/aux.smp.XX and aux.ctr.XX",
	  PD_TEXT(dump_dir) },
};

static const struct pd_command command = {
	"usage: pdauxdecode [--itrace=LETTERS] [--strip | -D] [-i FILE] [-o FILE] [-z[LEVEL]]\n"
	"Turn hardware traces into ordinary samples; all else passes through.\n"
	"s390 CPU-MSF data is always decoded, and Intel PT and Arm SPE under --itrace:\n"
	"    PT:      i[PERIOD] instructions, as in i100us or i1000i; b branches, c calls,\n"
	"             r returns, e errors, g[N] stacks, l[N] last branches\n"
	"    SPE:     i[N] operations, f first cache, m last cache, t TLB, a remote accesses,\n"
	"             b missed branches, M memory\n"
	"    CPU-MSF: d is --dump-dir, by default in the working folder\n",
	options, PD_COUNT(options), .flags = PD_READS | PD_WRITES_STREAM
};

static struct options parse_options(int argc, char *argv[])
{
	struct options opt = { 0 };

	pd_parse_options(&command, &opt, argc, argv);
	if (itrace_has(&opt.itrace, 'd') && !opt.dump_dir)
		opt.dump_dir = ".";
	if (opt.dump && opt.itrace.letters[strspn(opt.itrace.letters, "d")])
		pd_misuse("-D prints the trace as it is, and makes no samples for --itrace");
	if (opt.dump && (opt.strip || opt.common.level))
		pd_misuse("-D prints text, so --strip and -z have no stream to act on");
	return opt;
}

/* The state of -D and --dump-dir, which both show the data undecoded. */
struct raw_dump {
	struct dump_dir dir;
	FILE *text; /* NULL without -D */
	const struct aux_decoder *decoder;
};

static void raw_dump_sample(struct raw_dump *i, struct pd_reader *in, const struct pd_record *rec)
{
	enum { PADDING = 4 };
	const struct pd_event *event = pd_event_of(&in->meta, rec);
	struct pd_sample sample;

	if (!event || event->attr.config != CONFIG_COUNTERS ||
	    !pd_parse_sample(event, rec, &sample) || sample.raw.count < PADDING)
		return;

	struct pd_cursor sets = pd_cursor_of(sample.raw.data, sample.raw.count - PADDING);

	dump_dir_append(&i->dir, DUMP_COUNTERS, sample.cpu, sets);
	if (i->text)
		dump_counters(i->text, in, pd_reader_offset(in, rec), &sample, sets);
}

static void raw_dump_record(struct raw_dump *i, struct pd_reader *in, const struct pd_record *rec)
{
	struct pd_cursor body = pd_body(rec);
	struct aux_data data;

	if (rec->type == PERF_RECORD_SAMPLE) {
		raw_dump_sample(i, in, rec);
	} else if (rec->type == PD_RECORD_AUXTRACE_INFO) {
		i->decoder = aux_decoder_of_type(pd_u32(&body));
		if (!i->decoder && i->text)
			pd_warn("%s: its AUX data is of an unknown kind, and is not shown",
				in->name);
	} else if (rec->type == PD_RECORD_AUXTRACE && i->decoder &&
		   aux_data_parse(rec, pd_reader_offset(in, rec), &data)) {
		if (i->decoder == &cpumsf_decoder)
			dump_dir_append(&i->dir, DUMP_SAMPLES, data.cpu, data.bytes);
		if (i->text)
			i->decoder->dump(i->text, in, &data);
	}
}

static void flush_if_idle(void *text, bool idle)
{
	if (idle)
		fflush(text);
}

static int dump(const struct options *opt, struct raw_dump *raw_dump)
{
	struct pd_reader *in = pd_reader_open(opt->common.input, opt->common.force);

	pd_reader_refuse_overwrite(in, opt->common.output, "input");

	struct pd_output output = pd_output_open(opt->common.output, 0666);

	raw_dump->text = fdopen(dup(output.fd), "w");
	if (!raw_dump->text)
		pd_fail_errno("%s", output.name);
	pd_reader_on_refill(in, flush_if_idle, raw_dump->text);
	for (struct pd_record rec; !ferror(raw_dump->text) && pd_read(in, &rec);)
		raw_dump_record(raw_dump, in, &rec);
	if (ferror(raw_dump->text) | fclose(raw_dump->text)) {
		if (errno == EPIPE)
			exit(EXIT_FAILURE);
		pd_fail_errno("cannot write to %s", output.name);
	}
	pd_output_commit(&output);
	return pd_reader_close(in) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int filter(const struct options *opt, struct raw_dump *raw_dump)
{
	struct pd_writer *out = pd_writer_open(opt->common.output, opt->common.level);
	struct pd_reader *in = pd_reader_open(opt->common.input, opt->common.force);
	struct dispatcher *dispatcher = dispatcher_new(in, out, &opt->itrace, opt->strip);

	pd_writer_follow(out, in);
	for (struct pd_record rec; pd_read(in, &rec);) {
		if (opt->dump_dir)
			raw_dump_record(raw_dump, in, &rec);
		dispatcher_push(dispatcher, &rec);
	}
	if (dispatcher_finish(dispatcher))
		return pd_filter_close(in, out);
	pd_writer_mark(out, PD_TRACE_SKIPPED);
	pd_filter_close(in, out);
	return EXIT_FAILURE;
}

int main(int argc, char *argv[])
{
	struct options opt = parse_options(argc, argv);
	struct raw_dump raw_dump = { .dir.folder = opt.dump_dir };
	int status = opt.dump ? dump(&opt, &raw_dump) : filter(&opt, &raw_dump);

	dump_dir_free(&raw_dump.dir);
	return status;
}
