/* pdauxdecode: turn s390 CPU-MSF data into samples. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/io.h"
#include "common/cli/options.h"
#include "pdauxdecode/cpumsf/dump.h"
#include "pdauxdecode/cpumsf/logs.h"
#include "pdauxdecode/decoder.h"

enum { OPTION_STRIP = PD_OPTION_FIRST, OPTION_DUMP_DIR, OPTION_ITRACE };

struct options {
	struct pd_options common;
	bool strip, dump;
	const char *log_folder;
};

static const char usage[] =
    "usage: pdauxdecode [--strip | -D] [--dump-dir DIR] [-i FILE] [-o FILE] [-z[LEVEL]]\n"
    "Turn s390 CPU-MSF data into ordinary samples; all else passes through.\n\n"
    "      --strip          drop the AUX data once it is decoded\n"
    "  -D, --dump-raw-trace print every entry and counter set, not a stream\n"
    "      --dump-dir DIR   write each CPU's raw data to DIR/aux.smp.XX and aux.ctr.XX\n"
    "      --itrace=d       the same, in the working folder unless --dump-dir is given\n"
    "  -i, --input FILE     read this, not standard input\n"
    "  -o, --output FILE    write a perf.data file, not a stream\n"
    "  -z[LEVEL], --compression-level[=LEVEL]\n"
    "                       compress the output with zstd\n";

static void parse_itrace(struct options *opt, const char *letters)
{
	size_t good = strspn(letters, "d");

	if (letters[good])
		pd_misuse(
		    "--itrace=%s: '%c' means nothing for CPU-MSF data; only 'd' (write logs) does",
		    letters, letters[good]);
	if (good && !opt->log_folder)
		opt->log_folder = ".";
}

static struct options parse_options(int argc, char *argv[])
{
	static const char letters[] = PD_SHORT_OPTIONS PD_SHORT_INPUT PD_SHORT_COMPRESS "D";
	static const struct option long_options[] = {
		PD_LONG_OPTIONS,
		PD_LONG_INPUT,
		PD_LONG_COMPRESS,
		{ "strip", no_argument, NULL, OPTION_STRIP },
		{ "dump-raw-trace", no_argument, NULL, 'D' },
		{ "dump-dir", required_argument, NULL, OPTION_DUMP_DIR },
		{ "itrace", required_argument, NULL, OPTION_ITRACE },
		{ 0 },
	};
	struct options opt = { 0 };

	for (int c; (c = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
		if (c == OPTION_STRIP)
			opt.strip = true;
		else if (c == 'D')
			opt.dump = true;
		else if (c == OPTION_DUMP_DIR)
			opt.log_folder = optarg;
		else if (c == OPTION_ITRACE)
			parse_itrace(&opt, optarg);
		else
			pd_option(&opt.common, c, argv, usage);
	}
	pd_no_operands(argc, argv);
	if (opt.dump && (opt.strip || opt.common.level))
		pd_misuse("-D prints text, so --strip and -z have no stream to act on");
	return opt;
}

/* Looks at the raw data, for the logs and for -D. */
struct inspector {
	struct logs logs;
	FILE *text; /* NULL without -D */
	bool cpumsf;
};

static void inspect_sample(struct inspector *i, struct pd_reader *in, const struct pd_record *rec)
{
	enum { PADDING = 4 };
	const struct pd_event *event = pd_event_of(&in->meta, rec);
	struct pd_sample sample;

	if (!event || event->attr.config != CONFIG_COUNTERS ||
	    !pd_parse_sample(event, rec, &sample) || sample.raw.count < PADDING)
		return;

	struct pd_cursor sets = pd_cursor_of(sample.raw.data, sample.raw.count - PADDING);

	logs_append(&i->logs, "ctr", sample.cpu, sets);
	if (i->text)
		dump_counters(i->text, in, pd_reader_offset(in, rec), &sample, sets);
}

static void inspect(struct inspector *i, struct pd_reader *in, const struct pd_record *rec)
{
	struct pd_cursor body = pd_body(rec);
	struct aux_data data;

	if (rec->type == PERF_RECORD_SAMPLE) {
		inspect_sample(i, in, rec);
	} else if (rec->type == PD_RECORD_AUXTRACE_INFO) {
		i->cpumsf = pd_u32(&body) == PD_AUX_KIND_CPUMSF;
		if (!i->cpumsf && i->text)
			pd_warn("%s: its AUX data is not s390 CPU-MSF, and is not shown", in->name);
	} else if (rec->type == PD_RECORD_AUXTRACE && i->cpumsf &&
		   aux_data_parse(rec, pd_reader_offset(in, rec), &data)) {
		logs_append(&i->logs, "smp", data.cpu, data.blocks);
		if (i->text)
			dump_blocks(i->text, in, &data);
	}
}

static void flush_if_idle(void *text, bool idle)
{
	if (idle)
		fflush(text);
}

static int dump(const struct options *opt, struct inspector *inspector)
{
	struct pd_reader *in = pd_reader_open(opt->common.input, opt->common.force);

	if (opt->common.output && pd_reader_reads(in, opt->common.output))
		pd_misuse("-o %s: that is the input; choose another name for the text",
			  opt->common.output);

	struct pd_output output = pd_output_open(opt->common.output, 0666);

	inspector->text = fdopen(dup(output.fd), "w");
	if (!inspector->text)
		pd_fail_errno("%s", output.name);
	pd_reader_on_refill(in, flush_if_idle, inspector->text);
	for (struct pd_record rec; !ferror(inspector->text) && pd_read(in, &rec);)
		inspect(inspector, in, &rec);
	if (ferror(inspector->text) | fclose(inspector->text)) {
		if (errno == EPIPE)
			exit(EXIT_FAILURE);
		pd_fail_errno("cannot write to %s", output.name);
	}
	pd_output_commit(&output);
	return pd_reader_close(in) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int filter(const struct options *opt, struct inspector *inspector)
{
	struct pd_writer *out = pd_writer_open(opt->common.output, opt->common.level);
	struct pd_reader *in = pd_reader_open(opt->common.input, opt->common.force);
	struct decoder *decoder = decoder_new(in, out, opt->strip);

	pd_writer_follow(out, in);
	for (struct pd_record rec; pd_read(in, &rec);) {
		if (opt->log_folder)
			inspect(inspector, in, &rec);
		decoder_push(decoder, &rec);
	}
	if (decoder_finish(decoder))
		return pd_filter_close(in, out);
	pd_writer_mark(out, PD_TRACE_SKIPPED);
	pd_filter_close(in, out);
	return EXIT_FAILURE;
}

int main(int argc, char *argv[])
{
	struct options opt = parse_options(argc, argv);
	struct inspector inspector = { .logs.folder = opt.log_folder };
	int status = opt.dump ? dump(&opt, &inspector) : filter(&opt, &inspector);

	logs_free(&inspector.logs);
	return status;
}
