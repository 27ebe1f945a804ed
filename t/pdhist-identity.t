#!/bin/sh
test_description='whether a file is the recorded one, before and during a run'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

built_with libdw && test_set_prereq LIBDW
built_with libdebuginfod && test_set_prereq DEBUGINFOD
lsattr -dv . >/dev/null 2>&1 && test_set_prereq GENERATIONS

# recording PYTHON: a sample in app's work(), after the statement has changed the mapping's fields.
recording() {
	program app work && synthesize "$1" <<-\EOF
		import sys
		s = Stream()
		s.features[FEAT_ARCH] = counted(os.uname().machine)
		work = s.load(1, "app")["work"]
		misc, major, inode, generation = USER, 254, os.stat("app").st_ino, 0
		exec(sys.argv[1])
		old = s.records.pop()
		s.records.append(record(MMAP2, misc, old[HEADER_SIZE:MMAP2_DEVICE_AT] + pack("IIQQ", major, 1, inode, generation)
		                        + old[MMAP2_PROT_AT:]))
		s.sample(1, 1, work + 4)
		s.save()
	EOF
}

is_used() {
	rows symbol <in.pipe >actual && lines_are actual work &&
		pdinject -b -v <in.pipe >out 2>err && grep "$(build_id app)" err
}

is_refused() {
	rows symbol <in.pipe >actual 2>err && lines_are actual '[unknown]' && grep app err &&
		pdinject -b -v <in.pipe >out 2>err && ! grep "$(build_id app)" err &&
		rows symbol --symfs / <in.pipe >actual && lines_are actual work
}

test_expect_success NATIVE 'pdhist and pdinject use the file that was mapped' '
	recording pass && is_used
'

test_expect_success 'both refuse the same inode on another host' '
	recording "s.features[FEAT_HOSTNAME] = counted(\"another-host.invalid\")" && is_refused
'

test_expect_success 'both refuse another inode' '
	recording "inode += 1" && is_refused
'

test_expect_success GENERATIONS 'both refuse another generation of the inode' '
	recording "generation = int(output_of(\"lsattr\", \"-v\", \"app\").split()[0]) ^ 1 << 30" && is_refused
'

test_expect_success 'both refuse a file that was written after it was mapped' '
	recording "s.features[FEAT_CLOCK_DATA] = pack(\"IIQQ\", 1, 1, 10**18, s.time)" && is_refused
'

test_expect_success NATIVE 'both use a file that was written during the recording, before the first sample' '
	recording "s.features[FEAT_CLOCK_DATA] = pack(\"IIQQ\", 1, 1, os.stat(\"app\").st_mtime_ns - 10**8, 1)" &&
	is_used
'

test_expect_success NATIVE 'a build-id bit over a device and an inode is ignored' '
	for major in 254 0 259; do
		recording "misc |= MISC_BUILD_ID; major = $major" && is_used || return 1
	done
'

# overwrite_by FILE ARG...: count a sample in app, overwrite app in place, and count another.
# The empty rounds are more than the pipe and pdhist's buffer hold, so pdhist has counted the first
# sample, with its line, by the time that they have all been written.
# shellcheck disable=SC2094 # the writer checks that pdhist has read app
overwrite_by() {
	by=$1 && shift && rm -f err && cp old app && {
		cat before rounds && grep -q "symbols from" err && cat "$by" >app && cat after
	} | pdhist -v "$@" >out.hist 2>err && cmp "$by" app && pdprint --format tsv <out.hist >out.tsv
}

# two_parts FIELD...: the second sample has a stack dump, if the fields allow.
two_parts() {
	program old "first second" -g && program new "a_long_name_that_moves_the_strings wrong" -O2 &&
		synthesize "$@" <<-\EOF
			import sys
			s = Stream(*sys.argv[1:])
			app = s.load(1, "old", name=os.path.abspath("app"), build_id=True)
			s.sample(1, 2, app["first"] + 8)
			for _ in range(3):
			    s.finish_round()
			Path("before").write_bytes(s.as_pipe())
			Path("rounds").write_bytes(record(FINISHED_ROUND, 0, b"") * (1 << 20))
			s.records = []
			s.sample(1, 1, app["second"] + 8, user=pack("Q56xQQ88xQ8192xQ", 2, 1 << 40, app["second"] + 8, 8192, 64))
			Path("after").write_bytes(b"".join(s.records))
		EOF
}

test_expect_success 'a binary that is overwritten or emptied keeps the names that were read' '
	two_parts && for by in new /dev/null; do
		overwrite_by $by && columns symbol <out.tsv >actual && lines_are actual first second || return 1
	done
'

test_expect_success LIBDW 'a binary that is overwritten or emptied keeps the lines that were read' '
	two_parts && for by in new /dev/null; do
		overwrite_by $by --sort srcline && columns srcline <out.tsv >actual &&
		lines_are actual "<stdin>:2" "<stdin>:3" || return 1
	done
'

test_expect_success 'unwind tables are not read from an overwritten binary, and one warning says so' '
	two_parts stack && for by in new /dev/null; do
		overwrite_by $by && columns symbol <out.tsv >actual && lines_are actual first second &&
		test "$(grep -c "/app: overwritten" err)" = 1 || return 1
	done
'

test_expect_success DEBUGINFOD 'a server that does not answer is asked for one file, with a warning' '
	synthesize <<-\EOF &&
	import socket
	s = Stream()
	for n in range(1, 6):
	    s.mmap(1, n * PAGE, PAGE, 0, f"/gone/{n}", build_id=bytes([n]) * 20)
	    s.sample(1, 1, n * PAGE)
	s.save()
	server = socket.create_server(("127.0.0.1", 0))
	subprocess.run("pdhist <in.pipe >out 2>err", shell=True, check=True, env={
	    **os.environ, "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
	    "DEBUGINFOD_TIMEOUT": "1", "DEBUGINFOD_RETRY_LIMIT": "0", "no_proxy": "127.0.0.1"})
	server.setblocking(False)
	with open("requests", "wb") as log:
	    try:
	        while True:
	            log.write(server.accept()[0].recv(4096))
	    except BlockingIOError:
	        pass
	EOF
	test "$(grep -c "^GET /buildid" requests)" = 1 && test "$(grep -c DEBUGINFOD_URLS err)" = 1
'

test_done
