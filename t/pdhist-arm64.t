#!/bin/sh
test_description='pdhist: leaves, signed addresses and SVE frames on arm64'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if ! command -v clang >/dev/null || ! command -v ld.lld >/dev/null; then
	skip_all='needs clang and lld'
	test_done
fi

arm64_app() {
	cat >app.s <<-\END &&
		.macro	fn name
		.type	\name, %function
		.p2align 6
		\name:
		.endm
		.macro	framed name
		fn	\name
		.cfi_startproc
		stp	x29, x30, [sp, -16]!
		.cfi_negate_ra_state
		.cfi_def_cfa_offset 16
		.cfi_offset 29, -16
		.cfi_offset 30, -8
		.fill	8, 4, 0xd503201f
		.cfi_endproc
		.endm
		fn	leaf
		.cfi_startproc
		.fill	8, 4, 0xd503201f
		.cfi_endproc
		fn	bare
		.fill	8, 4, 0xd503201f
		fn	vectors
		.cfi_startproc
		// The CFA is sp + 16 + 8 * VG.
		.cfi_escape 0x0f, 12, 0x8f, 0, 0x11, 16, 0x22, 0x11, 8, 0x92, 46, 0, 0x1e, 0x22
		.cfi_offset 29, -16
		.cfi_offset 30, -8
		.fill	8, 4, 0xd503201f
		.cfi_endproc
		framed	middle
		framed	outer
		.globl	_start
		fn	_start
		.cfi_startproc
		.cfi_undefined 30
		.fill	8, 4, 0xd503201f
		.cfi_endproc
	END
	clang --target=aarch64-linux-gnu -nostdlib -static -fuse-ld=lld -Wl,--build-id -o app app.s
}

# stack_is EXPECTED CALL: the call is to chain() or dump(), whose frames are functions' names.
stack_is() {
	given arm64_app && synthesize "$2" <<-\EOF && folded --sort sym <in.pipe >actual && lines_are actual "$1 1"
		import sys
		from rich import *
		SP, s = 0x7_F000_1000, RichStream()
		s.features[FEAT_ARCH] = counted("aarch64")
		app = s.load(1, "app", build_id=True)
		at = lambda name, width=64: app[name] + 16 | 0x5A5A5 << width & (1 << 55) - 1

		def chain(link, *frames, kernel=(), width=64):
		    s.more, s.registers = CALLCHAIN | REGS_USER, 1 << 30
		    head = [CONTEXT[KERNEL], *kernel] if kernel else []
		    s.rich_sample(1, 1, [*kernel, at(frames[0])][0], words(*head, CONTEXT[USER], *map(at, frames))
		                  + pack("QQ", 2, at(link, width)))

		def dump(link, pc, *callers, width=64, gap=0, vg=0, fp=True):
		    s.more, s.registers = REGS_AND_STACK, 15 << 29 | bool(vg) << 46
		    stack = bytes(gap) + b"".join(pack("QQ", fp * (SP + gap + 16 * n), at(name, width))
		                                  for n, name in enumerate(callers, 1))
		    registers = pack("5Q", 2, fp * (SP + gap), at(link, width), SP, at(pc)) + pack("Q", vg) * bool(vg)
		    s.rich_sample(1, 1, at(pc), registers + pack("Q1024sQ", 1024, stack, 512))

		exec(sys.argv[1])
		s.save()
	EOF
}

test_expect_success 'x30 gives a chain the caller of its leaf, with or without CFI' '
	stack_is "_start;outer;middle;leaf" "chain(*\"middle leaf outer _start\".split())" &&
	stack_is "_start;outer;middle;bare" "chain(*\"middle bare outer _start\".split(), width=39)"
'

test_expect_success 'x30 gives the caller under kernel frames too' '
	stack_is "outer;middle;leaf;[unknown]" "chain(*\"middle leaf outer\".split(), kernel=[1 << 63])"
'

test_expect_success 'x30 adds nothing once the function has its frame record' '
	stack_is "_start;outer;middle" "chain(*\"leaf middle outer _start\".split())" &&
	stack_is "_start;outer;bare" "chain(*\"outer bare outer _start\".split())" &&
	stack_is "_start;outer;bare" "chain(*\"bare bare outer _start\".split())"
'

test_expect_success 'a dump is unwound from a leaf with no CFI' '
	stack_is "_start;outer;middle;bare" "dump(*\"middle bare outer _start\".split(), gap=32)" &&
	stack_is "_start;outer;bare" "dump(*\"outer bare outer _start\".split())"
'

test_expect_success 'signatures are removed at any width of address' '
	for width in 36 39 42 47 48 52; do
		stack_is "_start;outer;middle;leaf" \
			"dump(*\"middle leaf outer _start\".split(), width=$width)" || return 1
	done
'

test_expect_success 'an SVE frame is left by VG, or else by its frame pointer' '
	stack_is "_start;outer;vectors;leaf" "dump(*\"vectors leaf outer _start\".split(), gap=32, vg=4, fp=False)" &&
	stack_is "_start;outer;vectors;leaf" "dump(*\"vectors leaf outer _start\".split(), gap=32)"
'

test_done
