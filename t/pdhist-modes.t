#!/bin/sh
test_description='pdhist: branches, addresses, tracepoints, series and maps'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

built_with libtraceevent && test_set_prereq TRACEEVENT

# with_branches: in.* has one sample in main, with four branches.
with_branches() {
	program app "caller callee" && synthesize <<-\EOF
		from rich import *
		s = RichStream(BRANCH_STACK, BRANCH_ANY)
		s.execve(1, "app")
		app = s.load(1, "app")
		call, back = (app["caller"] + 4, app["callee"]), (app["callee"] + 9, app["caller"] + 9)
		s.rich_sample(1, 500, app["main"], branches((*call, 1), (*back, 2), (*call, 2), (*call, 2)))
		s.features[FEAT_BRANCH_STACK] = b""
		s.save()
	EOF
}

test_expect_success 'branches are counted by default when the recording has them' '
	given with_branches &&
	rows comm,dso_from,symbol_from,dso_to,symbol_to,samples <in.pipe >actual &&
	lines_are actual "app | app | caller | app | callee | 3" "app | app | callee | app | caller | 1" &&
	rows symbol_to,mispredict,period --sort symbol_to,mispredict <in.pipe >actual &&
	lines_are actual "callee | N | 2" "callee | Y | 1" "caller | N | 1"
'

test_expect_success PERF 'branches are counted as perf counts them' '
	given with_branches &&
	perf report -i in.data -b --stdio -q -F sample,symbol_to -s symbol_to >report &&
	awk "NF { print \$3, \"|\", \$1 }" report | sort >expect &&
	rows symbol_to,samples -b --sort symbol_to <in.pipe >actual && test_cmp expect actual
'

test_expect_success '--no-branch-stack, or other keys, count samples' '
	given with_branches &&
	rows symbol,period --no-branch-stack <in.pipe >actual && lines_are actual "main | 500" &&
	rows symbol,period --sort symbol <in.pipe >actual && lines_are actual "main | 500"
'

test_expect_success 'addr is the address in the file, as nm gives it' '
	given with_branches &&
	rows addr --sort addr <in.pipe >actual &&
	test $(($(cat actual))) = $((0x$(nm app | sed -n "s/ T main//p")))
'

test_expect_success TRACEEVENT 'trace is a tracepoint'\''s fields, in either byte order' '
	synthesize <<-\EOF &&
	from rich import *
	text = b"""name: open\nID: 0\nformat:
	\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n
	\tfield:int fd;\toffset:4;\tsize:4;\tsigned:1;
	\tfield:__data_loc char[] path;\toffset:8;\tsize:4;\tsigned:1;\n
	print fmt: "fd=%d path=%s", REC->fd, __get_str(path)\n""".replace(b"ID: 0", b"ID: 7")
	EVENTS["fs:open"] = 7
	for order in "little", "big":
	    byte_order(order)
	    s = RichStream(RAW, events=["fs:open"])
	    s.kind = TYPE_TRACEPOINT
	    s.features[FEAT_TRACING_DATA] = (b"\x17\x08\x44tracing0.6\0" + pack("BBI", order == "big", 8, 4096)
	                     + b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8) + pack("II", 0, 1)
	                     + b"fs\0" + pack("IQ", 1, len(text)) + text + bytes(16))
	    for fd, where in (3, 12), (3, 12), (4, 0xFFF0):
	        s.rich_sample(1, 1, 0x1000, pack("IH2xiI8s", 20, 7, fd, 8 << 16 | where, b"/a\tb"))
	    s.save(order)
	EOF
	for order in little big; do
		rows trace,samples --sort trace -i $order.data >actual &&
		lines_are actual "fd=3 path=/a\\tb | 2" "fd=4 path= | 1" || return 1
	done
'

# four_samples: in.* has them on two CPUs, out of time order.
four_samples() {
	program app "caller callee" && synthesize <<-\EOF
		s = Stream()
		s.execve(1, "app")
		app = s.load(1, "app")
		for s.cpu, s.time, name in ((0, 2 * 10**9, "caller"), (0, 55 * 10**8, "caller"),
		                            (1, 24 * 10**8, "callee"), (1, 25 * 10**8, "callee")):
		    s.sample(1, 10, app[name])
		s.save()
	EOF
}

test_expect_success '--samples gives a named row for each, in time order' '
	given four_samples &&
	rows cpu,symbol --samples <in.pipe >actual &&
	lines_are actual "0 | caller" "1 | callee" "1 | callee" "0 | caller"
'

test_expect_success 'the rows of --samples can be filtered, or added up, afterwards' '
	given four_samples &&
	pdhist --samples <in.pipe >samples.hist &&
	rows cpu --samples -S callee <samples.hist >actual && lines_are actual 1 1 &&
	rows symbol,samples --sort sym <samples.hist >actual && lines_are actual "callee | 2" "caller | 2"
'

test_expect_success '--interval gives a histogram for each interval that has samples' '
	given four_samples &&
	rows time,symbol,samples --interval 1s --sort sym <in.pipe >actual &&
	lines_are actual "2.000001000 | callee | 2" "2.000001000 | caller | 1" "5.000001000 | caller | 1"
'

# many_processes: long.* has 20,000, each with a library of its own.
many_processes() {
	program app "caller callee" && synthesize <<-\EOF
		s = Stream()
		app = s.load(1, "app")
		callee = app["callee"]
		for pid in range(100, 20100):
		    s.fork(1, pid)
		    s.mmap(pid, LIB_BASE, PAGE, 0, f"/gone/{pid}.so")
		    s.sample(pid, 1, LIB_BASE)
		    s.sample(pid, 1, callee)
		    s.exit(pid)
		s.save("long")
	EOF
}

test_expect_success 'a long series keeps its names as processes and files come and go' '
	given many_processes &&
	pdhist --interval 1ms --sort dso,sym <long.pipe >series.hist &&
	rows dso,symbol,samples <series.hist >actual && rows dso,symbol,samples --sort dso,sym <long.pipe >expect &&
	test_cmp expect actual && grep "^app | callee | 20000" actual &&
	rows dso,symbol --samples <long.pipe >actual && test "$(grep -c callee actual)" = 20000
'

test_expect_success '--maps lists each process'\''s mappings' '
	given many_processes && four_samples &&
	pdhist --maps <in.pipe >out && grep "^process 1 app" out && grep "^  000055d0.* $PWD/app" out &&
	pdhist --maps --pid 150 <long.pipe >out && grep /gone/150.so out && test "$(grep -c ^process out)" = 1
'

test_done
