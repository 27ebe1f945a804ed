#!/bin/sh
test_description='code that is copied to memory at its own address'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# covered PYTHON: app and lib.so have 6 MB of code each, at app_code and lib_code, with hot() 3 MB
# in.  After the statement, print the dso and symbol of a sample in each one's hot().
covered() {
	synthesize "$1" <<-\EOF && rows dso,symbol -s dso,symbol <in.pipe 2>err
		import sys
		MB, s = 1 << 20, Stream()
		s.execve(1, "app")
		def load(path, base):
		    hot = s.load(1, path, base)["hot"]
		    start, size = struct.unpack_from("<QQ", s.records[-1], HEADER_SIZE + 8)
		    return hot, (start, start + size)
		(app_hot, app_code), (lib_hot, lib_code) = load("app", PIE_BASE), load("lib.so", LIB_BASE)
		def cover(start, end, name="//anon", prot=5, **more):
		    s.mmap(pid, start, end - start, 0, name, prot, **more)
		pid = 1
		exec(sys.argv[1])
		for _ in range(40):
		    s.sample(pid, 2, app_hot + 4)
		    s.sample(pid, 1, lib_hot + 4)
		s.save()
	EOF
}

large() {
	echo '.skip 3 << 20; .globl hot; hot: .skip 16; .size hot, 16; .skip 3 << 20' >code.s &&
		gcc -shared -nostdlib -Wl,--build-id,-z,separate-code -o lib.so code.s && cp lib.so app
}

both_named() {
	covered "$1" >actual && lines_are actual "app | hot" "lib.so | hot" && test_must_be_empty err
}

test_expect_success 'copied code keeps its names, whatever the memory is called' '
	given large &&
	for name in //anon "/anon_hugepage (deleted)" "/memfd:text (deleted)" "/dev/zero (deleted)"; do
		both_named "cover(*app_code, \"$name\"); cover(*lib_code, \"$name\")" || return 1
	done &&
	both_named "cover(*lib_code, \"/huge/text\"); old = s.records.pop()
s.records.append(old[:MMAP2_PROT_AT + 4] + pack(\"I\", 0x40002) + old[MMAP2_PROT_AT + 8:])"
'

test_expect_success 'copied code keeps its names if a child moves only whole huge pages, through writable memory' '
	given large && both_named "s.fork(1, 2); pid = 2
for base in PIE_BASE, LIB_BASE:
    for prot in 3, 5:
        cover(base + 2 * MB, base + 6 * MB, prot=prot)
    cover(base + 2 * MB, base + 4 * MB, prot=7)"
'

test_expect_success 'the part of a copy that reaches past the program is generated code' '
	given large && covered "cover(PIE_BASE, PIE_BASE + 8 * MB); lib_hot = PIE_BASE + 7 * MB" >actual &&
	lines_are actual "app | hot" "[JIT] tid 1 | [unknown]"
'

test_expect_success 'generated code in the place of a closed library gets none of its names' '
	given large &&
	for range in "LIB_BASE + 2 * MB, LIB_BASE + 4 * MB" "LIB_BASE, LIB_BASE + 8 * MB"; do
		covered "cover($range)" >actual && lines_are actual "app | hot" "[JIT] tid 1 | [unknown]" &&
		grep "generated code" err || return 1
	done &&
	covered "cover(*lib_code, \"/memfd:other\", build_id=b\"x\" * 20)" >actual &&
	lines_are actual "app | hot" "memfd:other | [unknown]"
'

test_expect_success 'generated code gets no names from the program before an exec, or from a .bss' '
	given large && covered "s.execve(1, \"next\"); cover(*app_code)" >actual &&
	lines_are actual "[JIT] tid 1 | [unknown]" "lib.so | hot" &&
	covered "s.execve(1, \"app\"); cover(PIE_BASE, PIE_BASE + 8 * MB, os.path.abspath(\"app\"))
app_hot = PIE_BASE + 7 * MB; cover(app_hot, app_hot + MB)" >actual &&
	lines_are actual "[JIT] tid 1 | [unknown]" "lib.so | hot"
'

test_expect_success NATIVE 'pdinject -b lists a binary whose code was copied' '
	given large && both_named "cover(*app_code); cover(*lib_code)" &&
	pdinject -b -v <in.pipe >out 2>err && grep "$(build_id app) .*/app" err && grep "/lib.so" err
'

# movers: programs that move their own code, and one whose library does.
movers() {
	echo 'int move_and_spin(char *); int main(int n, char **v) { return move_and_spin(v[1]) + 0 * n; }' >main.c &&
		gcc -D_GNU_SOURCE -Wl,--build-id -pie -fPIE -o pie main.c "$FIXTURES/moved.c" &&
		gcc -D_GNU_SOURCE -Wl,--build-id -no-pie -o fixed main.c "$FIXTURES/moved.c" &&
		gcc -D_GNU_SOURCE -Wl,--build-id -shared -fPIC -o libmoved.so "$FIXTURES/moved.c" &&
		gcc -o user main.c -L. -lmoved -Wl,-rpath,\$ORIGIN
}

# is_whole STREAM DSO: most samples are in its spin(), with their callers, and nothing is advised.
is_whole() {
	pdinject -b <"$1" >injected && rows dso,symbol <injected >actual 2>err && test_must_be_empty err &&
		test "$(head -n 1 actual)" = "$2 | spin" &&
		folded -i injected >stacks && grep ";main;move_and_spin;spin " stacks &&
		pdhist --maps <injected >maps && grep "$(build_id "$2") .*/$2" maps
}

record='pdrecord -q -e cpu-clock:u -F 99 --call-graph dwarf,4096'

for run in "pie anon pie" "fixed file fixed" "user anon libmoved.so" "user memfd libmoved.so"; do
	test_expect_success SAMPLING "copied code in a running process is named and unwound: $run" '
		given movers && set -- $run && mkfifo gate moved && { ./$1 $2 <gate >moved & } &&
		exec 5>gate && read -r line <moved && { $record -p $! >stream 5>&- & } &&
		timeout 60 sh -c "until grep -qsaF /$3 stream; do sleep 0.02; done" && exec 5>&- &&
		wait $! && is_whole stream $3
	'
done

test_expect_success SAMPLING 'generated code right below a library is not taken for it' '
	cat >jit.c <<-\EOF &&
	#define _GNU_SOURCE
	#include <dlfcn.h>
	#include <stdio.h>
	#include <sys/mman.h>
	#include <unistd.h>
	int main(void)
	{
		Dl_info library;

		dladdr(dlsym(dlopen("./lib.so", RTLD_NOW), "hot"), &library);
		void *code = mmap((char *)library.dli_fbase - 65536, 65536, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		printf("%016lx\n", (long)code), fflush(stdout);
		return sleep(60);
	}
	EOF
	program lib.so hot -shared && gcc -o jit jit.c -ldl && mkfifo ready && { ./jit >ready & } &&
	test_when_finished "kill $!" && read -r address <ready && $record -p $! --duration 10ms >stream &&
	pdhist --maps <stream >maps && grep "^  $address-.*JIT" maps && test "$(grep -c JIT maps)" = 1
'

for run in "pie memfd pie" "user anon libmoved.so"; do
	test_expect_success SAMPLING "copied code in a command is named and unwound: $run" '
		given movers && set -- $run && $record -o stream -- ./$1 $2 </dev/null >out && is_whole stream $3
	'
done

test_done
