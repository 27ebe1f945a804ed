#!/bin/sh
test_description='pdinject --calls, and fields as keys and weights'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

built_with libseccomp && test_set_prereq SECCOMP

# calls [MACHINE [ORDER]]: pair the records that the Python on standard input adds to s.
calls() {
	{
		echo "from calls import *; byte_order('${2:-little}'); s = Calls('${1:-x86_64}')" && cat &&
			echo 's.save()'
	} | synthesize && pdinject --calls -i in.data >out.pipe 2>err
}

# timed COLUMNS [ARG...]: the calls, in the order of their returns.
timed() {
	columns=$1
	shift
	rows "$columns" -q --samples -s "$(echo "$columns" | sed 's/period/tgid/')" "$@" <out.pipe >actual
}

test_expect_success 'a call has the stack of its entry, and lasts until its return' '
	program app "outer inner" && calls <<-\EOF &&
		app = s.load(1, "app")
		s.hit(1, F, 900, 5, stack=(app["inner"], app["outer"] + 9))
		s.hit(70, F_RETURN, 908, -2, stack=(app["outer"] + 9,))
	EOF
	test_must_be_empty err && folded -s symbol <out.pipe >actual && lines_are actual "outer;inner 70000" &&
	rows event,trace:arg1,trace:arg2,trace:retval -s trace:arg1,trace:arg2,trace:retval <out.pipe >actual &&
	lines_are actual "call-time | 5 | [unknown] | -2" &&
	pdinject --calls <out.pipe >again.pipe 2>err && test_must_be_empty err && test_cmp out.pipe again.pipe
'

test_expect_success 'recursion, tail calls and threads' '
	calls <<-\EOF &&
		s.hit(1, F, 900, 1); s.hit(1, F, 800, 2); s.hit(1, F, 900, 3, tid=2); s.hit(1, F, 800, 4)
		s.hit(10, F_RETURN, 808); s.hit(10, F_RETURN, 808); s.hit(10, F_RETURN, 908)
		s.hit(10, F_RETURN, 908, tid=2)
	EOF
	timed trace:arg1,period && lines_are actual "4 | 10000" "2 | 22000" "1 | 33000" "3 | 41000"
'

test_expect_success 'the time of the remote reader is taken off each call, as far as it lies within it' '
	calls <<-\EOF &&
		def read(after, length, tid=1):
		    s.time += 1000 * after
		    s.private(PRIVATE_READER, 1000 * length, pid=1, tid=tid)
		s.hit(1, F, 900, 1); s.hit(1, F, 900, 3, tid=2); s.hit(100, F, 800, 2)
		read(20, 30); read(10, 15); read(5, 4, tid=9)
		s.hit(2, F_RETURN, 808); s.hit(10, F_RETURN, 908); s.hit(1, F_RETURN, 908, tid=2)
		read(5, 5)
		s.hit(1, F, 900, 4); s.hit(8, F_RETURN, 908)
	EOF
	timed trace:arg1,period && lines_are actual "2 | 7000" "1 | 108000" "3 | 148000" "4 | 8000"
'

test_expect_success 'calls that longjmp leaves, or that the recording cuts, are counted and not timed' '
	calls <<-\EOF &&
		s.hit(1, F_RETURN, 2008)
		s.hit(1, F, 900, 1); s.hit(1, F, 800, 2); s.hit(10, F_RETURN, 908)
		for _ in range(200):
		    s.hit(1, F, 700, 3)
		s.hit(1, F, 600, 4); s.hit(5, F_RETURN, 608)
	EOF
	timed trace:arg1,period && lines_are actual "1 | 11000" "4 | 5000" &&
	grep "202 of 204 calls are left out" err &&
	pdhist <out.pipe 2>/dev/null | pdhist 2>/dev/null | pdprint >out 2>&1 && grep "202 of 204 calls" out
'

test_expect_success 'perf probe has no stack pointer, and the kernel no return from below 64 calls' '
	calls <<-\EOF &&
		for _ in range(70):
		    s.hit(1, G)
		for n in range(64):
		    s.hit(1, G_RETURN, n)
	EOF
	timed trace:retval,period && sed -n "1p;\$p" actual >ends && lines_are ends "0 | 7000" "63 | 133000" &&
	grep "6 of 70 calls" err
'

test_expect_success 'no call is timed that returns on another CPU before a loss is reported' '
	calls <<-\EOF &&
		s.hit(1, F, 900, 1); s.hit(5, F_RETURN, 908)
		s.cpu = 1; s.hit(1, F, 900, 2)
		s.cpu = 0; s.hit(500, F_RETURN, 908); s.finish_round()
		s.cpu = 1; s.lost(2); s.hit(1, F, 900, 3); s.hit(7, F_RETURN, 908)
	EOF
	timed trace:arg1,period && lines_are actual "1 | 5000" "3 | 7000"
'

test_expect_success 'no call is made of the records on either side of a loss' '
	calls <<-\EOF &&
		s.hit(1, F, 900, 1); s.lost(2); s.hit(500, F_RETURN, 908)
		s.hit(1, F, 900, 2); s.hit(3, F_RETURN, 908)
		s.hit(1, ENTER, 0); s.lost(2); s.hit(500, LEAVE, 0)
	EOF
	timed trace:arg1,period && lines_are actual "2 | 3000" && grep "2 calls are left out, since records were lost" err
'

test_expect_success 'nor of those on either side of a pause' '
	echo "s.hit(1, F, 900); s.private(0x70640104); s.hit(500, F_RETURN, 908)" | calls &&
	grep "2 of 2 calls are left out" err
'

test_expect_success SECCOMP 'system calls have their names, and failed ones their errors' '
	program app "reader" && calls <<-\EOF &&
		app = s.load(1, "app")
		s.hit(1, ENTER, 0, 3, stack=(app["reader"] + 4,)); s.hit(9, LEAVE, 0, 4096)
		s.hit(1, ENTER, 0, 4, stack=(app["reader"] + 4,)); s.hit(2, LEAVE, 0, -11)
		s.hit(1, ENTER, 15); s.hit(1, LEAVE, -1, 0)
		s.hit(1, ENTER, 9999); s.hit(1, LEAVE, 9999, -38)
	EOF
	timed dso,symbol,trace:errno,period && lines_are actual "[syscalls] | read | [none] | 9000" \
		"[syscalls] | read | EAGAIN | 2000" "[syscalls] | rt_sigreturn | [none] | 1000" \
		"[syscalls] | syscall_9999 | ENOSYS | 1000" && grep "by their numbers" err &&
	folded -S read -s symbol --weight retval <out.pipe >actual && lines_are actual "reader;read 4096"
'

test_expect_success SECCOMP 'the names are those of the recorded machine, and of the program' '
	for case in "aarch64 little getcwd" "s390x big syscall_17" "i686 little break"; do
		set -- $case &&
		echo "s.hit(1, ENTER, 17, 7); s.hit(1, LEAVE, 17, -2)" | calls $1 $2 &&
		timed symbol,trace:arg1,trace:errno && lines_are actual "$3 | 7 | ENOENT" || return 1
	done &&
	calls <<-\EOF &&
		s.mmap(1, 0xf7f00000, 8192, 0, "[vdso]"); s.fork(1, 2)
		for pid in 2, 3:
		    s.hit(1, ENTER, 3, pid=pid); s.hit(1, LEAVE, 3, pid=pid)
	EOF
	timed symbol && lines_are actual read close
'

test_expect_success SECCOMP 'fork, exec from a thread, and exit leave nothing unexplained' '
	calls <<-\EOF &&
		s.hit(1, ENTER, 56); s.fork(1, 1, 2); s.hit(1, LEAVE, 56, 2); s.hit(1, LEAVE, 56, 0, tid=2)
		s.hit(1, ENTER, 59, tid=2); s.exit(1); s.execve(1, "new"); s.hit(5, LEAVE, 59)
		s.hit(1, ENTER, 231); s.exit(1)
	EOF
	test_must_be_empty err && timed symbol,pid,period && lines_are actual "clone | 1 | 2000" "execve | 1 | 7000"
'

test_expect_success 'a short sample is damage, and a recording with no calls is told what to record' '
	synthesize <<-\EOF &&
		from calls import *
		s = Calls()
		s.sample(1, 1, KERNEL_IP, event=ENTER); s.extend(pack("II", 4, 0)); s.save()
	EOF
	test_expect_code 1 pdinject --calls -i in.data >out.pipe 2>err && grep "byte [0-9]" err &&
	pdinject --calls <"$FIXTURES/example.pipe" >out.pipe 2>err && grep "record with --calls" err
'

test_expect_success 'any field of a tracepoint is a key, and merges by its name' '
	for order in little big; do
		calls x86_64 $order <<-\EOF &&
			for comm, small in (b"a\tb", -3), (b"12345678", 4), (b"12345678", 4):
			    s.hit(1, NAMED, raw=pack("8sIh2x5s", comm, 5 << 16 | 24, small, b"/etc"))
		EOF
		pdhist -i in.data -s trace:comm,trace:path,trace:small >three.hist &&
		pdhist -i in.data -s trace:small >one.hist &&
		rows samples,trace:comm,trace:path <three.hist >actual &&
		lines_are actual "2 | 12345678 | /etc" "1 | a\\tb | /etc" &&
		rows samples,trace:small -i one.hist -i three.hist >actual && lines_are actual "4 | 4" "2 | -3" &&
		rows period -i in.data -s comm --weight small >actual && lines_are actual 8 || return 1
	done
'

test_expect_success 'a field that is missing, or of the wrong kind, is refused' '
	echo "s.hit(1, NAMED)" | calls &&
	test_expect_code 1 pdhist -i in.data -s trace:nope >out 2>err && grep "trace:nope: no event" err &&
	test_expect_code 1 pdhist -i in.data --weight path >out 2>err && grep "not a number" err &&
	test_expect_code 2 pdhist -i in.data -s trace:a,trace:b,trace:c,trace:d 2>err && grep three err &&
	pdhist -i in.data -s trace:small >one.hist &&
	test_expect_code 1 pdhist -i one.hist -s trace:path >out 2>err && grep "trace:path" err &&
	test_expect_code 1 pdhist -i one.hist --weight small >out 2>err && grep "needs the recording" err
'

test_done
