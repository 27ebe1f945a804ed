#!/bin/sh
test_description="pdhist merges a runtime's frames into native stacks"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if ! test_have_prereq X86_64; then
	skip_all='needs a compiler for x86-64'
	test_done
fi

# profile CALLS: in.pipe, from calls to add().  That takes the native functions, and the script's
# frames as (name, line, the number of the native frame that runs it), both innermost first.
profile() {
	program app "loop call builtin" -fno-omit-frame-pointer &&
		program ext.so "helper" -shared -fno-omit-frame-pointer &&
		printf '%s\n' first_line second_line third_line >a.py && synthesize "$1" <<-\EOF
		import sys
		from rich import *
		BP, STACK_POINTER, PC, SP, FRAME = 6, 7, 8, 0x7F00_0000_1000, 48
		s = RichStream(REGS_AND_STACK, registers=1 << BP | 1 << STACK_POINTER | 1 << PC)
		app, ext = s.load(1, "app"), s.load(1, "ext.so", base=0x7000_0000)

		ids = {}

		def add(native, *frames, counted=False, late=0, file="a.py", generated=None):
		    pcs = [0x6000_0000 if name == "?" else (ext if name == "helper" else app)[name] + 12
		           for name in native.split()]
		    stack = b"".join(pack("32xQQ", SP + FRAME * n + 32, pc) for n, pc in enumerate(pcs[1:], 1))
		    ranges, data, last = [], [], 0
		    if generated:  # whose frames hold nothing that an unwinder could follow
		        start, end = (FRAME * n for n in generated)
		        stack = stack[:start] + b"\xff" * (end - start) + stack[end:]
		        ranges = [SP + start, SP + end, pcs[generated[1]], SP + end + 32]
		    for name, line, host in frames:
		        anchor = 0 if counted else SP + FRAME * host + 8
		        if (name, file) not in ids:
		            ids[name, file] = len(ids) + 1
		            s.private(PRIVATE_FUNCTION, len(ids), f"[python]\0py::{name}:{file}\0{file}\0".encode())
		        data += [ids[name, file], line, anchor - last]
		        last = anchor
		    s.time += 999 - late
		    s.private(PRIVATE_FRAMES, 0, app["loop"], 16, len(ranges) // 4, *ranges, *data, 0, pid=1)
		    s.time -= 999 - late
		    s.rich_sample(1, 1, pcs[0], pack("4Q", 2, SP + 32, SP, pcs[0])
		                  + pack("Q1024sQ", 1024, stack, len(stack) or 8))

		exec(sys.argv[1])
		s.save()
	EOF
}

merges() {
	profile "$1" && folded -i in.pipe -s sym >actual && lines_are actual "$2 1"
}

test_expect_success 'runtime frames replace their loop, and between them only the frames of extensions stay' '
	merges "add(\"builtin loop call helper call loop main _start\", (\"c\", 3, 1), (\"b\", 2, 5), (\"a\", 1, 5))" \
		"_start;main;py::a:a.py;py::b:a.py;helper;py::c:a.py;builtin"
'

test_expect_success 'frames with no anchor are paired with loops from the outside' '
	merges "add(\"loop call loop helper loop main _start\", (\"b\", 2, 0), (\"a\", 1, 0), counted=True)" \
		"_start;main;py::a:a.py;helper;py::b:a.py;call;loop"
'

test_expect_success 'a frame whose loop has returned is left out' '
	merges "add(\"call loop main _start\", (\"b\", 2, -1), (\"a\", 1, 1))" "_start;main;py::a:a.py;call"
'

test_expect_success 'frames replace generated code, and the native stack goes on beyond it' '
	merges "add(\"helper ? ? ? call main _start\", (\"b\", 2, 1), (\"a\", 1, 3), generated=(1, 4))" \
		"_start;main;call;py::a:a.py;py::b:a.py;helper" &&
	merges "add(\"? ? main _start\", (\"a\", 1, 0), generated=(0, 2))" "_start;main;py::a:a.py"
'

test_expect_success 'frames whose names were lost are not used' '
	merges "ids[\"a\", \"a.py\"] = 7; add(\"loop main _start\", (\"a\", 1, 0))" "_start;main;loop"
'

test_expect_success 'frames that were read at another time are not used' '
	merges "add(\"loop main _start\", (\"a\", 1, 0), late=500)" "_start;main;loop"
'

test_expect_success 'frames beyond a cut stack are kept' '
	profile "add(\"builtin loop call\", (\"b\", 2, 1), (\"a\", 1, 40))" &&
	folded -i in.pipe | grep "py::a:a.py;py::b:a.py;builtin 1$"
'

three() {
	profile 'for _ in 1, 2: add("loop main _start", ("b", 2, 0), ("a", 1, 0))
add("builtin loop main _start", ("b", 3, 1), ("a", 1, 1))'
}

test_expect_success 'runtime frames give rows, lines, parents and children' '
	given three &&
	rows samples,dso,symbol -i in.pipe --no-stacks >actual &&
	lines_are actual "2 | [python] | py::b:a.py" "1 | app | builtin" &&
	rows samples,srcline -i in.pipe -s srcline | grep -x "2 | a.py:2" &&
	rows samples,parent -i in.pipe -s parent -p "^py::" >actual &&
	lines_are actual "3 | py::b:a.py" &&
	rows children_period,symbol -i in.pipe --children | grep -x "3 | py::a:a.py"
'

test_expect_success 'histograms merge, and keep their lines' '
	given three && pdhist -i in.pipe --detail >one.hist &&
	rows samples,srcline -i one.hist -i one.hist -s srcline | grep -x "4 | a.py:2"
'

test_expect_success 'a page has the hot lines, and does not miss code that has no file' '
	profile "add(\"loop main _start\", (\"a\", 2, 0)); add(\"loop main _start\", (\"b\", 1, 0), file=\"<string>\")" &&
	pdhist -i in.pipe --detail >one.hist &&
	pdprint --source --instructions -o page.html <one.hist 2>err && test_must_be_empty err &&
	grep -q second_line page.html && ! grep -q first_line page.html &&
	test_must_fail pdprint --annotate py::a:a.py <one.hist 2>err && grep "no instructions" err
'

test_done
