#!/bin/sh
test_description='pdhist: a stack is whole only if it ends at an outermost frame'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if ! test_have_prereq X86_64; then
	skip_all='needs an assembler for x86-64'
	test_done
fi

# Each label in_NAME is within the function NAME, and to_NAME is where a call of it returns to.
shapes() {
	gcc -nostdlib -static -Wl,--eh-frame-hdr -o app -x assembler - <<-\EOF
		.macro begin name
		.type \name, @function; .p2align 8; nop; .p2align 4; \name:
		.endm
		.macro end name
		.size \name, . - \name
		.endm
		.globl _start
		begin _start; nop; .Lin__start: call outer; .Lto_outer: hlt; end _start
		begin outer; .cfi_startproc; push %rax; .cfi_def_cfa_offset 16
		call red; .Lto_red: call wrong; .Lto_wrong: call plain; .Lto_plain: call *%rax; .Lto_any: hlt
		.cfi_endproc; end outer
		begin red; .cfi_startproc; .cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8; nop; .Lin_red: hlt
		.cfi_endproc; end red
		begin wrong; .cfi_startproc; push %rax; .cfi_def_cfa_offset 16; sub $16, %rsp; .Lin_wrong: hlt
		.cfi_endproc; end wrong
		begin flat; .cfi_startproc; push %rax; .Lin_flat: hlt; .cfi_endproc; end flat
		begin plain; call main; .Lto_main: call flat; .Lto_flat: hlt; end plain
		begin main; .cfi_startproc; nop; .Lin_main: hlt; .cfi_endproc; end main
		begin execve; .cfi_startproc; syscall; .Lin_execve: hlt; .cfi_endproc; end execve
		begin planted; hlt; end planted
		.data; labels:
		.irp name, in__start, to_outer, to_red, to_wrong, to_plain, to_any, in_red, in_wrong, in_flat, to_main, to_flat, in_main, in_execve
		at_\name: .quad .L\name
		.endr
	EOF
}

# ends PC STACK [FP]: unwind that list of words, in which a label stands for its address.  Both
# unwinders must agree.  Leaves the stack in "actual", after [cut] if it is.
ends() {
	given shapes && objcopy -O binary -j .data app labels && synthesize "$1" "$2" "${3:-1}" <<-\EOF &&
		import sys
		from rich import *
		s = RichStream(REGS_AND_STACK, registers=0xFF0FFF)
		app, data = s.load(1, "app"), Path("labels").read_bytes()
		s.mmap(1, 100_000_000, 4096, 0, "//anon", prot=7)
		def word(text):
		    if text.isdigit() or text in ("planted", "_start"):
		        return int(text) if text.isdigit() else app[text]
		    return struct.unpack_from("<Q", data, app["at_" + text] - app["labels"])[0]
		pc, stack = word(sys.argv[1]), [word(text) for text in sys.argv[2].split()]
		s.rich_sample(1, 1, pc, pack("21Q", 2, *[0] * 6, int(sys.argv[3]), 0x7F00_0000_1000, pc, *[0] * 11)
		              + pack("130Q", 1024, *(stack + [0] * 128)[:128], 512 if stack else 0))
		s.save()
	EOF
		pdhist -s sym <in.pipe >hist 2>err && PD_NO_SHORTCUTS=1 pdhist -q -s sym <in.pipe >general &&
		test_cmp hist general && pdprint --format flamegraph <hist >svg &&
		pdprint --format folded <hist >stack &&
		{ ! grep -qF '[cut]' svg || printf '[cut];'; } >actual && sed 's/ 1$//' stack >>actual
}

is_whole() {
	expected=$1
	shift
	ends "$@" && lines_are actual "$expected" && test_must_be_empty err
}

is_cut() {
	expected=$1 cause=$2
	shift 2
	ends "$@" && lines_are actual "[cut];$expected" && grep "100.0% .*$cause" err
}

test_expect_success 'a stack is cut at a function that saves its old stack pointer in the red zone' '
	is_cut red "below the stack pointer" in_red "0 0 to_red 0 to_outer"
'
test_expect_success 'a stack is cut where a table leads to no code, or to a 0 that has callers beyond it' '
	is_cut "[unknown];wrong" "table leads to no caller" in_wrong "0 77 0 to_wrong 0 to_outer" &&
	is_cut wrong "table leads to no caller" in_wrong "0 0 0 to_wrong 0 to_outer" &&
	is_cut flat "table leads to no caller" in_flat "0 to_any 0 to_any"
'
test_expect_success 'a stack is cut at code that has callers, but no table or frame pointer' '
	is_cut "plain;flat" "no unwind table" in_flat "to_flat to_plain 0 to_any"
'
test_expect_success 'where that code is generated, the advice is not to install its binary' '
	is_cut "[unknown]" "cut at generated code.*--java" 100000004 "0 to_any" && ! grep install err
'
test_expect_success 'an entry point needs no table, and the registers that an exec clears are not lost' '
	is_whole "_start;outer;flat" in_flat "to_any 0 to_outer to_any to_any" &&
	is_whole _start _start "1 to_any to_any" 0
'
test_expect_success 'the caller of main, the start of a thread and a frame with a null frame pointer need no table' '
	is_whole "plain;main" in_main "to_main to_plain 0 to_any" &&
	is_whole "plain;flat" in_flat "to_flat to_plain planted" &&
	is_whole "plain;flat" in_flat "to_flat to_plain 0 to_any" 0
'
test_expect_success 'the stack of a coroutine is whole if it returns to the start of a function, or to 0' '
	is_whole "[unknown];flat" in_flat "planted to_any to_any" &&
	is_whole "outer;flat" in_flat "to_any 0 0 to_any to_any" && is_whole flat in_flat 0
'
test_expect_success 'an empty dump in execve is not marked as cut' '
	is_whole execve in_execve ""
'

test_expect_success SAMPLING 'a real program with threads, coroutines and execs gets no warning of cut stacks' '
	cat >real.c <<-\EOF && gcc -O1 -pthread -o real real.c &&
		#include <pthread.h>
		#include <stdlib.h>
		#include <ucontext.h>
		#include <unistd.h>
		static void *spin(void *p) { for (volatile long n = 0; n < 2000000; n++) continue; return p; }
		static void coroutine(void) { spin(0); }
		int main(int argc, char *argv[])
		{
			ucontext_t here, there;
			pthread_t thread;
			char left[2] = { argv[1][0] - 1 };
			pthread_create(&thread, 0, spin, 0);
			pthread_join(thread, 0);
			getcontext(&there);
			there.uc_stack = (stack_t){ .ss_sp = malloc(65536), .ss_size = 65536 };
			there.uc_link = &here;
			makecontext(&there, coroutine, 0);
			swapcontext(&here, &there);
			return *left > 65 ? execl(argv[0], argv[0], left, NULL) : 0;
		}
	EOF
	pdrecord -q --call-graph dwarf,16384 -- ./real z >in.pipe && folded -s sym <in.pipe >stacks 2>err &&
	grep ";coroutine" stacks && grep -v coroutine stacks | grep ".;spin " && ! grep "have stacks" err
'

test_done
