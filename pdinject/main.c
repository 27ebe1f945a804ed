/* pdinject: add to a recording what the kernel did not say. */
#include "pdinject/build_ids.h"

struct options {
	struct pd_options common;
	bool build_ids;
};

static const char usage[] = "usage: pdinject [-b] [-z[LEVEL]] [-i FILE] [-o FILE]\n"
			    "Pass a recording on, adding what the kernel did not say.\n"
			    "\n"
			    "  -b, --build-ids      add the build-id of each binary that is hit\n"
			    "  -i, --input FILE     read FILE, not standard input\n"
			    "  -o, --output FILE    write a perf.data file, not a stream\n"
			    "  -z[LEVEL]            compress the output with zstd\n";

static const struct option long_options[] = {
	PD_LONG_OPTIONS, PD_LONG_INPUT, PD_LONG_COMPRESS, { "build-ids", no_argument, NULL, 'b' },
	{ 0 },
};

static struct options parse_options(int argc, char *argv[])
{
	static const char letters[] = PD_SHORT_OPTIONS PD_SHORT_INPUT PD_SHORT_COMPRESS "b";
	struct options opt = { 0 };

	for (int c; (c = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
		if (c == 'b')
			opt.build_ids = true;
		else
			pd_option(&opt.common, c, argv, usage);
	}
	pd_no_operands(argc, argv);
	return opt;
}

static void copy(struct pd_reader *in, struct pd_writer *out)
{
	pd_writer_follow(out, in);
	for (struct pd_record rec; pd_read(in, &rec);)
		pd_pass(out, &rec);
}

static void copy_with_build_ids(struct pd_reader *in, struct pd_writer *out)
{
	struct build_ids *ids = build_ids_new(in, out);

	for (struct pd_record rec; pd_read(in, &rec);)
		build_ids_pass(ids, &rec);
	build_ids_finish(ids);
}

int main(int argc, char *argv[])
{
	struct options opt = parse_options(argc, argv);
	struct pd_writer *out = pd_writer_open(&opt.common);
	struct pd_reader *in = pd_reader_open(&opt.common);

	if (opt.build_ids)
		copy_with_build_ids(in, out);
	else
		copy(in, out);
	return pd_filter_close(in, out);
}
