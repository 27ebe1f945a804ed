#!/bin/sh
test_description='where pdrecord --calls puts its probes'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if ! built_with libcapstone || ! test_have_prereq X86_64 || [ -n "${PD_EMULATOR:-}" ]; then
	skip_all='needs Capstone, and an assembler for x86-64'
	test_done
fi
command -v clang >/dev/null && test_set_prereq CLANG

# exits COMPILER...: write "actual" for the lines on standard input, each a function's name and code.
exits() {
	sed -e 's/^\([a-z_.]*\) \(.*\)/.type \1, %function; \1: .cfi_startproc; \2; .cfi_endproc; .size \1, . - \1/' \
		-e '/^.type bare/s/\.cfi_[a-z]*;//g' >code.s &&
		"$@" -shared -nostdlib -o code.so code.s && "$PD_BUILD/pdrecord/list-exits" code.so >actual
}

test_expect_success 'returns, jumps to other functions, cold parts and loops through the entry' '
	exits gcc <<-\EOF &&
		plain test %edi, %edi; je 1f; ret; 1: nop; ret
		forward test %edi, %edi; jne plain; jmp puts@PLT
		direct jmp *free@GOTPCREL(%rip)
		virtual push %rbx; pop %rbx; jmp *8(%rdi)
		split push %rbx; jne split.cold; .Lback: pop %rbx; ret
		split.cold je .Lback; pop %rbx; ret
		loop dec %edi; jne loop; ret
	EOF
	lines_are actual "plain: entry+0 return+4 return+6" "forward: entry+0 jump+2>plain jump+4>puts" \
		"direct: entry+0 jump+0>free" "virtual: entry+0 jump+2>?" "split: entry+0 return+4 return+8" \
		"loop: entry+0 jump+2>loop return+4"
'

test_expect_success 'the cases of a switch are code, and its jump is no exit' '
	exits gcc <<-\EOF &&
		offsets movslq (%rdx,%rdi,4), %rax; add %rdx, %rax; jmp *%rax; ret; ret
		framed push %rbx; jmp *%rax; pop %rbx; ret
		sums add %rsi, %rdi; jmp *%rdx; .byte 0xc3
	EOF
	lines_are actual "offsets: entry+0 return+9 return+10" "framed: entry+0 return+4" "sums: entry+0 jump+3>?"
'

test_expect_success 'bytes that may be data get no probe' '
	exits gcc <<-\EOF &&
		unreached ret; .byte 0xc3, 0xc3
		table lea 1f(%rip), %rax; ret; 1: .byte 0xc3
		after_call lea 1f(%rip), %rdi; call abort@PLT; 1: .byte 0xc3
		inline_text call 1f; .byte 0xc3; 1: pop %rax; ret
		astride jmp 1f; .byte 0xb8; 1: nop; nop; nop; nop; ret
		garbage ret; .byte 0x06
		after_abort push %rax; call abort@PLT; .byte 0xc3
		bare_switch jmp *(%rsi,%rdi,8); .byte 0xc3
	EOF
	sed "s/,* at 0x.*//" actual >reasons && lines_are reasons "unreached: entry+0 return+0" \
		"table: it may have data within its code" "after_call: it may have data within its code" \
		"inline_text: it calls into its own code" "astride: it jumps into the middle of an instruction" \
		"garbage: it has data, or an instruction that Capstone does not know" \
		"after_abort: it may have data within its code" \
		"bare_switch: it has no unwind table to tell a switch'"'"'s cases from data"
'

test_expect_success 'an instruction that the kernel would refuse or misread is passed over' '
	exits gcc <<-\EOF &&
		vector vpor %xmm0, %xmm1, %xmm0; ret
		atomic lock incl (%rdi); ret
		spoils vmovd %xmm0, %edi; ret
		unlocked je 1f; lock; 1: incl (%rdi); ret
		flags pushf; pop %rax; ret
		kernel syscall; ret
		copies rep movsb; ret
	EOF
	sed "s/ at 0x.*//" actual >reasons && lines_are reasons "vector: entry+4 return+4" \
		"atomic: entry+3 return+3" "spoils: the kernel cannot probe its first instruction" \
		"unlocked: entry+0 return+5" "flags: the kernel cannot probe its first instruction" \
		"kernel: the kernel cannot probe its first instruction" \
		"copies: the kernel cannot probe its first instruction"
'

test_expect_success CLANG 'the same on arm64' '
	exits clang --target=aarch64-linux-gnu -fuse-ld=lld <<-\EOF &&
		plain cbz x0, 1f; ret; 1: b.eq 2f; ret; 2: ret
		forward stp x29, x30, [sp, #-16]!; bl plain; ldp x29, x30, [sp], #16; tbz x0, #1, plain; b puts
		virtual ldr x1, [x0]; br x1
		offsets cbz x0, 1f; ldrb w0, [x2, x0]; adr x1, 1f; add x1, x1, w0, sxtb #2; br x1; 1: ret; ret
		framed sub sp, sp, #16; br x1; add sp, sp, #16; ret
		pool ldr w0, 1f; ret; 1: ret
	EOF
	sed "s/ at 0x.*//" actual >reasons && lines_are reasons "plain: entry+0 return+4 return+12 return+16" \
		"forward: entry+0 jump+12>plain jump+16>puts" "virtual: entry+0 jump+4>?" \
		"offsets: entry+0 return+20 return+24" "framed: entry+0 return+12" \
		"pool: it may have data within its code"
'

test_done
