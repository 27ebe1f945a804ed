#!/bin/sh
test_description='pdauxdecode: Intel PT'
. "$(dirname "$0")/lib.sh"

if ! built_with libipt || ! test_have_prereq X86_64; then
	skip_all='it needs libipt and x86-64'
	test_done
fi

# traced: run the Python on standard input.  s has the process 1, which runs app, and is then saved.
traced() {
	{ echo 'from traces import *; assemble("app")' &&
		echo 's = Traced(KIND_PT, WANT_TSC | WANT_BRANCHES | 1); app = start(s, 1); s.switch(1, "in")' &&
		cat && echo 's.time += 10**7; s.exit(1); s.save()'; } | synthesize
}

ten_turns() {
	echo 's.trace(sync(s.time + 5) + whole_run(app, 10), 0)' | traced
}

# counted LETTERS KEYS LINE...: the decoded samples have those periods.
counted() {
	pdauxdecode --itrace="$1" -i in.pipe >decoded 2>err &&
		rows "$2,period" -s "$(echo "$2" | sed s/event/comm/)" <decoded >actual &&
		shift 2 && lines_are actual "$@"
}

test_expect_success 'i samples every instruction, or one in so many' '
	given ten_turns && counted i1i symbol "_start | 33" "outer | 30" "inner | 22" && test_must_be_empty err &&
	counted i8i symbol "_start | 80" && counted i20 event "instructions:u | 80"
'

test_expect_success 'b, c and r sample branches, calls and returns' '
	given ten_turns && counted b event "branches:u | 53" &&
	counted c symbol "_start | 12" "outer | 10" && counted r symbol "inner | 11" "outer | 10" "[unknown] | 1"
'

test_expect_success PERF 'perf finds the same, and reads what we make' '
	given ten_turns && for letters in i1i i3i b c r; do
		fields=hw:event,period,tid,ip$(case $letters in [bcr]) echo ,addr ;; esac) &&
		perf script --itrace=$letters -F $fields -i in.data | tr -s " " | sed "s/:[uhH]*: / /" >expect &&
		pdauxdecode --itrace=$letters -i in.data -o out.data &&
		perf script -F $fields -i out.data | tr -s " " | sed "s/:[uhH]*: / /" >actual &&
		test -s expect && test_cmp expect actual || return 1
	done &&
	pdauxdecode --itrace=i1igl --strip -i in.pipe | perf report -i - --stdio >out && grep outer out
'

test_expect_success 'g adds stacks, and l adds the last branches' '
	given ten_turns && pdauxdecode --itrace=i1ig -i in.pipe | pdhist -s symbol | pdprint --format folded | sort >actual &&
	lines_are actual "_start 33" "_start;inner 2" "_start;outer 30" "_start;outer;inner 20" &&
	pdauxdecode --itrace=i85il3 -i in.pipe >decoded && rows symbol_from,symbol_to -s symbol_from,symbol_to <decoded |
	sort >actual && lines_are actual "_start | inner" "inner | _start" "outer | _start"
'

test_expect_success 'the data may be cut anywhere, and padded there' '
	traced <<-\EOF &&
		data = b"".join(bytes(n) + sync(s.time + 5) + whole_run(app, 10) + enable(app["_start"])
		                + interrupt(app["again"]) for n in range(16))
		for size in 8, 5:
		    for at in range(0, len(data), size):
		        s.trace(data[at:at + size], 0)
		        s.finish_round()
	EOF
	counted i1i symbol "_start | 1088" "outer | 960" "inner | 704" && test_must_be_empty err
'

test_expect_success 'timestamps decide the thread, and a period may be a time' '
	traced <<-\EOF && counted i1i pid "1 | 85" "2 | 21" && counted i100us pid "2 | 36" "1 | 22"
		start(s, 2)
		t = s.time + 5
		data = sync(t) + enable(app["_start"]) + answers("TTT" * 4) + interrupt(app["inner"])
		s.time += 10**6
		s.switch(2, "in")
		data += timestamp(s.time + 5) + whole_run(app, 2)
		s.time += 10**6
		s.switch(1, "in")
		data += sync(s.time + 5) + enable(app["inner"]) + jump(app["inner"] - 1) + jump(app["again"] + 5)
		data += answers("T" + "TTT" * 4 + "TTN") + jump(app["inner"]) + answers("T") + DISABLE
		s.trace(data, 0)
	EOF
'

test_expect_success 'a trace with no times is decoded, and so is one whose code is replaced by an exec' '
	synthesize <<-\EOF && counted i1i symbol "_start | 33" "outer | 30" "inner | 22" &&
		from traces import *
		assemble("app")
		s = Traced(KIND_PT, WANT_BRANCHES | 1, per_cpu=False)
		s.trace(sync() + whole_run(start(s, 1), 10), tid=1)
		s.exit(1)
		s.save()
	EOF
	test_expect_code 1 pdauxdecode --itrace=i1ms -i in.pipe >out 2>err && grep "no times" err &&
	traced <<-\EOF && counted i1i dso "app | 85" "other | 23"
		data = sync(s.time + 5) + whole_run(app, 10)
		assemble("other", PROGRAM.replace("outer:  nop", "outer: nop; nop"))
		other = start(s, 1, "other")
		s.trace(data + timestamp(s.time + 5) + whole_run(other, 2), 0)
	EOF
'

test_expect_success 'overflows, lost data and missing code are counted, and decoding goes on' '
	traced <<-\EOF && counted i1ie comm "app | 102" &&
		head = sync(s.time + 5) + enable(app["_start"]) + answers("TTT")
		rest = answers("TTN") + jump(app["inner"]) + answers("T") + DISABLE
		s.trace(head + overflow(app["again"]) + rest + enable(0x1234) + answers("TNT") + DISABLE + head, 0)
		s.trace(answers("NNN") + sync(s.time + 9, app["again"]) + answers("TTT" * 8) + rest[:1], 0, lost=64)
	EOF
	grep "1 gap where the processor overflowed" err && grep "1 gap where data was lost" err &&
	grep "1 gap where there was no code" err && pdprint --stats <decoded | grep "AUXTRACE_ERROR.* 3 "
'

test_expect_success 'another build is not decoded, and a bad packet loses data only up to the next sync point' '
	traced <<-\EOF &&
		s.trace(sync(s.time + 5) + b"\x02\xff" + sync(s.time + 9) + whole_run(app, 10), 0)
	EOF
	test_expect_code 1 pdauxdecode --itrace=i1i -i in.pipe >decoded 2>err && grep "byte [0-9]*: skipped" err &&
	rows period -s comm <decoded >actual && lines_are actual 85 &&
	ten_turns && program app other && pdauxdecode --itrace=i1i -i in.pipe >decoded 2>err &&
	grep "app is not the recorded file" err && pdprint --stats <decoded >out && ! grep SAMPLE out
'

test_expect_success '-D lists the packets; without --itrace they pass; --strip drops the switches' '
	given ten_turns && pdauxdecode -D -i in.pipe >out && grep "+000000 PSB$" out && grep " TNT TTTTTN$" out &&
	grep "MODE.Exec 64" out && pdauxdecode -i in.pipe 2>err | pdprint --stats | grep "AUXTRACE events" &&
	grep "itrace=i makes" err && pdauxdecode --itrace=i -i in.pipe | pdprint --stats >out &&
	! grep AUXTRACE out && grep SWITCH out &&
	pdauxdecode --itrace=i --strip -i in.pipe | pdprint --stats >out && ! grep SWITCH out &&
	test_expect_code 2 pdauxdecode --itrace=M -i in.pipe >out && test_expect_code 2 pdauxdecode --itrace=bg -i in.pipe >out
'

test_expect_success 'a truncated buffer is one gap, and only in the trace of its own CPU' '
	for lost in 0 64; do
		traced <<-EOF && counted i1ie cpu "1 | 21" "0 | 19" || return 1
			s.cpu = 1
			s.switch(1, "in")
			for cpu in 0, 1:
			    s.trace(sync(s.time + 5) + enable(app["_start"]) + answers("TTT"), cpu)
			s.truncated(0)
			rest = answers("TTN") + jump(app["inner"]) + answers("T") + DISABLE
			s.trace(sync(s.time + 9, app["outer"] + 1) + jump(app["inner"] - 1) + jump(app["again"] + 5)
			        + answers("N") + jump(app["inner"]) + answers("T") + DISABLE, 0, lost=$lost)
			s.trace(rest, 1)
		EOF
		test "$(wc -l <err)" = 1 && grep "has 1 gap where data was lost" err &&
		pdprint --stats <decoded | grep "AUXTRACE_ERROR.* 1 " || return 1
	done
'

test_expect_success 'short stacks from a trace bring no advice about frame pointers' '
	given ten_turns && pdauxdecode --itrace=i1ig -i in.pipe >decoded &&
	folded <decoded >out 2>err && grep "outer;inner 20" out && test_must_be_empty err
'

# late_cpu TURNS: after a round in which CPU 0 runs that many turns, CPU 1 runs ten, and reports rounds later.
late_cpu() {
	traced <<-EOF
		def busy(*turns):
		    for count in turns:
		        s.trace(sync(s.time + 5) + whole_run(app, count), 0)
		        s.time += 10**6
		        s.finish_round()
		s.records.append(record(ID_INDEX, 0, pack("5Q", 1, 101, 1, 1, 1)) if $1 > 1 else b"")
		busy(1, 1, $1, 1, 1, 1)
		s.cpu = 1
		start(s, 2)
		s.switch(2, "in")
		late = sync(s.time + 5) + whole_run(app, 10)
		s.time += 10**6
		s.execve(2, "next")
		busy(1, 1, 1, 1, 1, 1)
		s.trace(late + sync(s.time + 10**9) + whole_run(app, 1)[:9] + interrupt(app["_start"]), 1)
		busy(1, 1, 1, 1)
	EOF
}

test_expect_success 'the rounds wait for a CPU whose first buffer is late, even one that was given up as silent' '
	for turns in 1 40000; do
		late_cpu $turns && pdauxdecode --itrace=i1i -i in.pipe >decoded &&
		pdsort <decoded >out 2>err && test_must_be_empty err &&
		rows comm,dso,period -s comm,dso -C 1 <decoded >actual && lines_are actual "app | app | 85" &&
		pdprint --stats --format tsv <decoded >out && test "$(sed -n "s/^FINISHED_ROUND.//p" out)" -gt 4 || return 1
	done
'

test_expect_success 'code is inherited through any number of forks' '
	traced <<-\EOF && counted i1i pid,dso "100001 | app | 85" && test_must_be_empty err
		for pid in range(1, 100001):
		    s.fork(pid, pid + 1)
		s.switch(100001, "in")
		s.trace(sync(s.time + 5) + whole_run(app, 10), 0)
	EOF
'

test_expect_success 'each address has the code of its time, whatever the order of the records' '
	synthesize <<-\EOF
		import random
		from traces import *
		from forms import records_of, kind_of, unpack

		# Page n of the file is n nops and a system call, so a run says which page it was.
		Path("pages").write_bytes(b"".join((b"\x90" * n + b"\x0f\x05").ljust(PAGE, b"\0") for n in range(60)))
		for seed in range(20):
		    chance, s = random.Random(seed), Traced(KIND_PT, WANT_TSC | WANT_BRANCHES | 1)
		    spaces, expected, data = {1: {}}, [], b""
		    for _ in range(6):
		        first = len(s.records)
		        for _ in range(100):
		            pid, what = chance.choice(list(spaces)), chance.random()
		            page, size, offset = chance.randrange(16, 80), chance.randrange(1, 12), chance.randrange(48)
		            if what < 0.02:
		                s.execve(pid, "next")
		                spaces[pid] = {}
		            elif what < 0.1:
		                child = chance.choice([n for n in range(1, 9) if n != pid])
		                s.fork(pid, child)
		                spaces[child] = dict(spaces[pid])
		            elif what < 0.6:
		                s.mmap(pid, page * PAGE, size * PAGE, offset * PAGE, os.path.abspath("pages"))
		                spaces[pid].update({page + n: offset + n for n in range(size)})
		            elif spaces[pid]:
		                page = chance.choice(list(spaces[pid]))
		                s.switch(pid, "in")
		                data += sync(s.time + 5) + enable(page * PAGE) + DISABLE + enable(PAGE) + DISABLE
		                expected.append(page * PAGE + spaces[pid][page])
		        changes = [r for r in s.records[first:] if kind_of(r) != SWITCH]
		        chance.shuffle(changes)
		        s.records[first:] = [r for r in s.records[first:] if kind_of(r) == SWITCH] + changes[::2]
		        s.trace(data, 0)
		        s.finish_round()
		        s.records += changes[1::2]
		        data = b""
		    out = subprocess.run(["pdauxdecode", "--itrace=c"], input=s.as_pipe(), capture_output=True, check=True)
		    assert [unpack("16xQ", r[:24])[0] for r in records_of(out.stdout) if kind_of(r) == SAMPLE] == expected, seed
	EOF
'

test_expect_success 'a slightly later mapping is used, but not one from after an exec' '
	traced <<-\EOF && counted i1i pid "2 | 85" && grep "1 gap where there was no code" err
		data = b""
		for pid in 2, 3:
		    s.execve(pid, "sh")
		    s.switch(pid, "in")
		    data += sync(s.time + 5) + enable(app["_start"]) + answers("TTT" * 9 + "TTN")
		    data += jump(app["inner"]) + answers("T") + DISABLE if pid == 2 else DISABLE
		    for n in range(9):
		        s.mmap(pid, LIB_BASE + n * PAGE, PAGE, 0, "//anon")
		    s.load(2, "app") if pid == 2 else start(s, 3)
		s.trace(data, 0)
	EOF
'

# in_vdso STATEMENT: after that Python, a process runs one instruction of its vDSO, which is at base.
in_vdso() {
	traced <<-EOF && pdauxdecode --itrace=i1i -i in.pipe >decoded 2>err
		import ctypes
		span, = re.findall(r"(\w+)-(\w+) .*\[vdso\]", Path("/proc/self/maps").read_text())
		first, last = (int(word, 16) for word in span)
		syscall, base = ctypes.string_at(first, last - first).index(b"\x0f\x05"), LIB_BASE
		s.features.update({FEAT_OSRELEASE: counted(os.uname().release), FEAT_HOSTNAME: counted(os.uname().nodename)})
		$1
		s.mmap(1, base, last - first, 0, "[vdso]")
		s.trace(sync(s.time + 5) + enable(base + syscall) + DISABLE, 0)
	EOF
}

test_expect_success NATIVE 'a vDSO with no build-id is this one, unless the kernel or the width differs' '
	in_vdso pass && test_must_be_empty err && rows dso,period -s dso <decoded >actual && lines_are actual "[vdso] | 1" &&
	for other in "s.features[FEAT_OSRELEASE] = counted(\"2.6\")" "s.features[FEAT_HOSTNAME] = counted(\"far\")" \
		"s.mmap(1, base, PAGE, 0, \"[vdso]\"); base = 0xF7F00000"; do
		in_vdso "$other" && grep "vdso. has no build-id and is not the one here" err &&
		grep "1 gap where there was no code" err || return 1
	done &&
	if grep -qs GNU /sys/kernel/notes; then
		in_vdso "s.list_build_id(\"[kernel.kallsyms]\", b\"x\" * 20, KERNEL)" && grep "is not the one here" err
	fi
'

# newer_libipt: build newer.so, which makes libipt 2.0 report a sync point as 2.1 does.
newer_libipt() {
	gcc -shared -fPIC -D_GNU_SOURCE -o newer.so -x c - -ldl <<-\EOF
		#include <dlfcn.h>
		#include <intel-pt.h>
		int pt_qry_event(struct pt_query_decoder *decoder, struct pt_event *event, size_t size)
		{
			static struct pt_query_decoder *owed_by;
			static struct pt_event owed = { .type = ptev_enabled, .status_update = 1 };
			static int owed_status;

			if (decoder == owed_by) {
				*event = owed;
				owed_by = NULL;
				return owed_status;
			}
			int status = ((typeof(&pt_qry_event))dlsym(RTLD_NEXT, "pt_qry_event"))(decoder, event, size);

			if (status < 0 || pt_library_version().minor || event->type != ptev_exec_mode ||
			    !event->status_update || event->ip_suppressed ||
			    !event->has_tsc) /* libipt's own calls, for a block of code, come here too */
				return status;
			owed.variant.enabled.ip = event->variant.exec_mode.ip;
			owed_by = decoder;
			owed_status = status;
			return pts_event_pending;
		}
	EOF
}

test_expect_success NATIVE 'a sync point keeps the stack and is no branch, also as libipt 2.1 reports it' '
	newer_libipt && traced <<-\EOF &&
		s.trace(sync(s.time + 5) + enable(app["_start"]) + sync(s.time + 6, app["inner"]) + jump(app["inner"] - 1)
		        + jump(app["again"] + 5) + answers("N") + jump(app["inner"]) + answers("T") + DISABLE, 0)
	EOF
	for library in "" ./newer.so; do
		LD_PRELOAD=$library ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 \
			pdauxdecode --itrace=i1igb -i in.pipe >decoded &&
		folded -s symbol -e instructions:u <decoded >actual &&
		lines_are actual "_start 6" "_start;inner 2" "_start;outer 3" "_start;outer;inner 2" &&
		rows period -s comm -e branches:u <decoded >actual && lines_are actual 8 || return 1
	done
'

# nested TRACE: a process runs that trace of NESTED, with the kernel traced too.
nested() {
	traced <<-EOF
		assemble("nested", NESTED)
		at, s.exclude_kernel, KERNEL_CODE, FOREIGN = start(s, 1, "nested"), False, 0xFFFFFFFF81000000, 0x7000
		begin, kernel = sync(s.time + 5) + enable(at["_start"]), answers("TNT") + jump(KERNEL_CODE + 64) + answers("T")
		helped = jump(at["helper"]) + answers("T")
		back = DISABLE + enable(at["served"])
		s.trace($1, 0)
	EOF
}

# stacks_are LINE...: the instructions have those stacks.
stacks_are() {
	pdauxdecode --itrace=i1ig -i in.pipe >decoded 2>err && folded -s symbol <decoded >actual && lines_are actual "$@"
}

test_expect_success 'user code goes on after the kernel, with its stack and its compressed returns' '
	nested "begin + jump(at[\"helper\"]) + interrupt_to(at[\"helper\"] + 1, KERNEL_CODE) + kernel + jump(at[\"helper\"] + 1)
		        + answers(\"T\") + jump(KERNEL_CODE) + kernel + sync(s.time + 6, KERNEL_CODE) + interrupt(KERNEL_CODE)
		        + enable(KERNEL_CODE) + kernel + jump(at[\"served\"]) + helped + answers(\"T\") + DISABLE" &&
	stacks_are "_start 2" "_start;nested 4" "_start;nested;helper 4" "_start;nested;nested 1" &&
	grep "2 gaps where the kernel ran" err && test "$(wc -l <err)" = 2
'

test_expect_success 'a return is not guessed after the kernel has gone on elsewhere' '
	nested "begin + helped + jump(KERNEL_CODE) + jump(at[\"helper\"]) + answers(\"T\") + DISABLE" &&
	stacks_are "_start 1" "_start;nested 2" "_start;nested;helper 2" "helper 2" &&
	grep "1 gap where a function returned whose call was not followed" err
'

test_expect_success 'missing code is one gap, which ends at the first branch to code that is there' '
	nested "begin + jump(FOREIGN) + answers(\"TT\") + jump(FOREIGN + 9) + jump(at[\"called\"]) + DISABLE
		        + enable(FOREIGN) + interrupt_to(FOREIGN + 4, at[\"helper\"]) + interrupt(at[\"helper\"] + 1)" &&
	stacks_are "_start 1" "_start;nested 1" "helper 1" "nested 1" && grep "2 gaps where there was no code" err
'

test_expect_success 'a call or a jump that leaves an address filter is closed when it returns' '
	for leaves in "leave(FOREIGN)" DISABLE; do
		nested "begin + $leaves + enable(at[\"called\"]) + back + $leaves + enable(at[\"jumped\"])
		        + answers(\"T\") + DISABLE" &&
		stacks_are "_start 2" "_start;nested 4" "_start;nested;nested 1" && ! grep gap err || return 1
	done
'

test_expect_success 'a callback from outside the filter has a stack of its own, and leaves the other' '
	nested "begin + leave(FOREIGN) + 2 * (enable(at[\"helper\"]) + leave(FOREIGN)) + enable(at[\"called\"]) + back
		        + helped + answers(\"T\") + DISABLE" &&
	stacks_are "_start 2" "_start;nested 4" "_start;nested;helper 2" "_start;nested;nested 1" "helper 4" && ! grep gap err
'

test_expect_success 'a stack does not outlast data that was lost while its thread was stopped' '
	nested "begin + helped + DISABLE + b\"\\x02\\xf3\" + enable(at[\"served\"]) + interrupt(at[\"stub\"])" &&
	stacks_are "_start 1" "_start;nested 2" "_start;nested;helper 2" "nested 1"
'

# snapshots TIMED RANGE...: cut those snapshots from a trace of 16 runs, with a sync point in each 64 bytes.
snapshots() {
	synthesize "$@" <<-\EOF
		import sys
		from traces import *
		assemble("app")
		timed = sys.argv[1] == "timed"
		s = Traced(KIND_PT, WANT_TSC * timed | WANT_BRANCHES | 1, per_cpu=False, snapshots=True)
		app = start(s, 1)
		data = b"".join((sync((s.time + 5 + n) * timed) + whole_run(app, n + 1)).ljust(64, b"\0") for n in range(16))
		for span in sys.argv[2:]:
		    first, end, position = map(int, span.split(":"))
		    s.positions[-1] = position
		    s.trace(data[first:end], tid=1)
		    s.finish_round()
		s.save()
	EOF
}

test_expect_success 'what snapshots share counts once, wherever they end and whatever their positions' '
	for times in timed untimed; do
		for end in 331 337 349 353 355 365 370 384; do
			snapshots $times 0:$end:900 130:700:8 130:700:8 500:1024:708 &&
			counted i1i comm "app | 1168" && test_must_be_empty err || return 1
		done
	done
'

test_expect_success 'snapshots that do not meet are neither dropped nor joined' '
	for position in 0 100 104 4096; do
		snapshots timed 0:104:0 294:384:$position && counted i1i comm "app | 83" && test_must_be_empty err || return 1
	done &&
	snapshots timed 65:120:0 0:64:0 && counted i1i comm "app | 13" && grep "1 gap where data was lost" err
'

test_expect_success 'very many buffers may share a sync point, and damage among them has its offset' '
	traced <<-\EOF &&
		data = sync(s.time + 5) + whole_run(app, 600000) + sync(s.time + 6) + b"\x02\xff" + bytes(16)
		data += sync(s.time + 9) + whole_run(app, 10)
		for at in range(0, len(data), 8):
		    s.trace(data[at:at + 8], 0)
		Path("offset").write_text(str(s.as_pipe().index(b"\x02\xff")))
	EOF
	test_expect_code 1 pdauxdecode -v --itrace=i -i in.pipe >decoded 2>err &&
	grep "decoded 4800090 instructions" err && grep "byte $(cat offset): skipped" err
'

test_done
