#!/bin/sh
test_description='pdhist: finding binaries and debug files, and surviving bad ones'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

built_with libdw && test_set_prereq LIBDW
built_with liblzma && test_set_prereq LZMA
built_with libdebuginfod && test_set_prereq DEBUGINFOD

named() {
	rows symbol "$@" <in.pipe >actual 2>err && lines_are actual hot cold
}

unnamed() {
	rows symbol "$@" <in.pipe >actual 2>err && lines_are actual '[unknown]'
}

# unstripped: the program full, and its debug file, symbols.
unstripped() {
	program full "hot cold" -g && objcopy --only-keep-debug full symbols
}

# stripped: those, app without symbols, in.pipe that hits it, and its $id and path $by_id.
stripped() {
	given unstripped && cp full app && hit app hot cold && strip app &&
		id=$(build_id full) && by_id=.build-id/$(echo "$id" | sed "s|..|&/|")
}

test_expect_success 'a stripped binary gives no names by itself' '
	stripped && unnamed && test_must_be_empty err
'

test_expect_success 'a debug link is followed, but not to another build' '
	stripped && cp symbols app.debug && objcopy --add-gnu-debuglink=app.debug app && named &&
	mkdir .debug && mv app.debug .debug && named &&
	program .debug/app.debug "innocent hot cold" && unnamed
'

test_expect_success LIBDW 'lines are read from a debug file with compressed sections' '
	stripped && objcopy --compress-debug-sections symbols app.debug &&
	objcopy --add-gnu-debuglink=app.debug app && named &&
	readelf -SW app.debug | grep "debug_info .* C " &&
	rows srcline -s srcline <in.pipe >actual && lines_are actual "<stdin>:2" "<stdin>:3"
'

test_expect_success '--symfs holds the binary and /usr/lib/debug' '
	stripped && install -D app "root$PWD/app" && install -D symbols root/usr/lib/debug/$by_id.debug &&
	rm app && named --symfs root
'

test_expect_success 'a debug file alone is enough' '
	stripped && rm app && install -D symbols root/usr/lib/debug/$by_id.debug && named --symfs root
'

test_expect_success 'perf'\''s cache is used, at home or at --buildid-dir' '
	stripped && rm app && install -D full .debug/$by_id/elf && named &&
	mv .debug cache && unnamed && named --buildid-dir cache
'

test_expect_success DEBUGINFOD 'debuginfod supplies both files' '
	stripped && rm app &&
	install -D symbols www/buildid/$id/debuginfo && strip -o www/buildid/$id/executable full &&
	serve_debug_files www && named &&
	grep "GET /buildid/$id/executable" server.log && DEBUGINFOD_URLS= && unnamed
'

test_expect_success LZMA 'MiniDebugInfo is read' '
	stripped && xz <symbols >mini.xz && objcopy --strip-all --add-section .gnu_debugdata=mini.xz full app && named
'

test_expect_success 'a FIFO, a device, text or a cut binary costs one warning' '
	stripped &&
	for make in "mkfifo app" "ln -s /dev/zero app" "cp in.pipe app" "dd if=full of=app bs=1500 count=1"; do
		rm -f app && $make && unnamed && test "$(wc -l <err)" = 1 && grep "app: " err || return 1
	done
'

test_expect_success 'forty randomly damaged binaries are read without a failure' '
	stripped &&
	"$PYTHON" -c "
import random
rng, whole = random.Random(1), open(\"full\", \"rb\").read()
for n in range(40):
    copy = bytearray(whole)
    for _ in range(60):
        copy[rng.choice((rng.randrange(1000, len(copy)), -rng.randrange(1, 2400)))] = rng.choice((0, 255, rng.randrange(256)))
    open(f\"damaged{n}\", \"wb\").write(copy)" &&
	for file in damaged*; do
		cp $file app && pdhist --inline --sort symbol,srcline <in.pipe >out 2>err || return 1
	done
'

test_expect_success 'a deleted binary is read through its live process' '
	echo "#include <unistd.h>
	int hot(void) { return write(1, &(char){ 10 }, 1); } int main(void) { hot(); return sleep(60); }" |
		gcc -Wl,--build-id -o sleeper -x c - && mkfifo started &&
	{ ./sleeper >started & } && pid=$! && test_when_finished "kill $pid" && read -r line <started &&
	synthesize $pid <<-\EOF &&
	import sys
	s = Stream()
	image = s.load(int(sys.argv[1]), "sleeper", name="/in/a/container (deleted)", build_id=True)
	s.sample(int(sys.argv[1]), 1, image["hot"])
	s.save()
	EOF
	rm sleeper && rows symbol <in.pipe >actual && lines_are actual hot
'

test_expect_success 'another host'\''s files need a build-id, or --symfs' '
	given unstripped && cp full app && synthesize <<-\EOF &&
	s = Stream()
	s.features[FEAT_HOSTNAME] = counted("some-other-host")
	image = s.load(1, "app")
	s.records = [r[:MMAP2_INODE_AT] + bytes(8) + r[MMAP2_GENERATION_AT:] for r in s.records]  # no inode
	s.sample(1, 2, image["hot"])
	s.sample(1, 1, image["cold"])
	s.save()
	EOF
	unnamed && grep some-other-host err && named --symfs /
'

test_expect_success 'PLT stubs are named' '
	echo "int getpid(void), rand(void); int main(void) { return getpid() + rand(); }" >stubs.c &&
	gcc -Wl,--build-id -o app stubs.c && hit app rand@plt getpid@plt &&
	rows symbol <in.pipe >actual && lines_are actual rand@plt getpid@plt
'

# with_vdso: as synthesize, with this one in the file vdso; it has start, end and a function's address.
with_vdso() {
	{ cat <<-\EOF && cat; } | synthesize
		span = next(l.split()[0] for l in open("/proc/self/maps") if "[vdso]" in l)
		start, end = (int(word, 16) for word in span.split("-"))
		with open("/proc/self/mem", "rb", buffering=0) as memory:
		    memory.seek(start)
		    Path("vdso").write_bytes(memory.read(end - start))
		address = re.search(r"(\w+) T \w*clock_getres", output_of("nm", "-D", "vdso"))[1]
	EOF
}

test_expect_success NATIVE 'the vDSO is named' '
	with_vdso <<-\EOF &&
	s = Stream()
	s.mmap(1, LIB_BASE, end - start, 0, "[vdso]", build_id=build_id_of("vdso"))
	s.sample(1, 1, LIB_BASE + int(address, 16))
	s.save()
	EOF
	rows dso,symbol <in.pipe >actual && grep "^\[vdso\] | .*clock_getres" actual
'

# A program of 32 bits that needs no library: it asks for its pid through the vDSO, until it is ended.
program32() {
	cat >app.s <<-\EOF && as --32 -o app.o app.s && ld -m elf_i386 --eh-frame-hdr -o app32 app.o
		.globl _start; .type _start, @function; .type ask, @function
		_start: .cfi_startproc; .cfi_undefined %eip
		   pop %eax
		1: pop %eax; test %eax, %eax; jnz 1b
		2: pop %eax; test %eax, %eax; jnz 2b
		3: pop %eax; pop %esi; cmp $32, %eax; jne 3b
		   mov $1000000, %edi
		4: call ask; dec %edi; jnz 4b
		   mov $1, %eax; xor %ebx, %ebx; int $0x80; .cfi_endproc; .size _start, . - _start
		ask: .cfi_startproc; mov $20, %eax; call *%esi; ret; .cfi_endproc; .size ask, . - ask
	EOF
}
if test_have_prereq SAMPLING && test_have_prereq X86_64 && given program32 && ./app32 2>/dev/null; then
	test_set_prereq I386
fi

test_expect_success I386 'the vDSO of a 32-bit program has its own names and tables, beside that of a 64-bit one' '
	given program32 &&
	pdrecord -q --call-graph dwarf,1024 -- sh -c "$PYTHON -S -c \"import time; [time.time() for _ in range(10**6)]\"; ./app32" >in.pipe &&
	pdinject --cache <in.pipe >cached.pipe && test -d ".debug/[vdso32]" &&
	for input in in.pipe cached.pipe; do
		folded -q <$input >stacks && grep "^app32;_start;ask;__kernel_vsyscall[; ]" stacks &&
		! grep "^app32;.*__vdso_" stacks && ! grep -v ^app32 stacks | grep __kernel_vsyscall || return 1
	done
'

test_expect_success NATIVE 'the id of the 64-bit vDSO gives a 32-bit one no names' '
	with_vdso <<-\EOF &&
	s = Stream()
	s.features[FEAT_OSRELEASE] = counted("another")
	s.list_build_id("[vdso]", build_id_of("vdso"))
	for pid, base in (1, LIB_BASE), (2, 0xF7F00000):
	    s.mmap(pid, base, end - start, 0, "[vdso]")
	    s.sample(pid, 3 - pid, base + int(address, 16))
	s.save()
	EOF
	rows dso,symbol -q -s pid,dso,symbol <in.pipe | sed "s/ [_a-z]*clock/ clock/" >actual &&
	lines_are actual "[vdso] | clock_getres" "[vdso] | [unknown]"
'

test_expect_success 'ARM'\''s mapping symbols and Thumb bit are no part of a name' '
	synthesize <<-\EOF &&
	names = b"\0thumb\0$t\0$d\0plain\0"
	symbols = bytes(16) + b"".join(pack("IIIBBH", *fields, 0, 1) for fields in (
	    (1, 0x1001, 16, 0x12), (7, 0x1000, 0, 0), (13, 0x1010, 0, 0x12), (10, 0x1018, 0, 0)))
	body = bytes(44) + symbols + names
	sections = bytes(40) + b"".join(pack("10I", 0, *fields) for fields in (
	    (1, 6, 0x1000, 0, 64, 0, 0, 4, 0), (2, 0, 0, 128, len(symbols), 3, 1, 4, 16),
	    (3, 0, 0, 128 + len(symbols), len(names), 0, 0, 1, 0)))
	Path("arm").write_bytes(b"\x7fELF\1\1\1" + bytes(9) + pack("HHIIIIIHHHHHH", 2, 40, 1, 0, 52, 256, 0, 52, 32, 1, 40, 4, 3)
	                        + (pack("8I", 1, 0, 0x1000, 0, 64, 64, 5, 4) + body).ljust(204, b"\0") + sections)
	s = Stream()
	s.mmap(1, 0x1000, 64, 0, os.path.abspath("arm"))
	s.sample(1, 2, 0x1000)
	s.sample(1, 1, 0x101C)
	s.save()
	EOF
	rows symbol <in.pipe >actual && lines_are actual thumb plain
'

test_expect_success 'a perf map reads the same however it was saved; later lines win' '
	synthesize <<-\EOF &&
	s = Stream()
	s.mmap(77, 0x7000, 0x1000, 0, "//anon", prot=7)
	for period, address in (3, 0x7010), (2, 0x7090), (1, 0x7030):
	    s.sample(77, period, address)
	s.save()
	EOF
	mkdir -p jit/tmp && map=jit/tmp/perf-77.map &&
	for text in "7000 100 old\n7000 20 JS:*new a.js\n7020 20 mid\n" \
		"\357\273\2770x7000 0x100 old\r\n\r\n7000 20 JS:*new a.js \r\n7020\t20 mid"; do
		printf "$text" >$map && rows dso,symbol --symfs jit <in.pipe >actual 2>err &&
		lines_are actual "[JIT] tid 77 | JS:*new a.js" "[JIT] tid 77 | old" "[JIT] tid 77 | mid" &&
		test_must_be_empty err || return 1
	done
'

test_done
