#!/bin/sh
test_description='pdrecord --python, with the interpreters in PYTHONS as well as the default one'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

SCENES=$FIXTURES/python/scenes.py
export SCENES
unshare -pfm --mount-proc true 2>/dev/null && test_set_prereq NAMESPACES

record() {
	pdrecord --python -F 499 -o out.data "$@" >expected
}

# agrees: the stacks under spin(), with their lines, are exactly those that Python printed, and
# they have at least 80% of the 40 ms that each call spins for.
agrees() {
	folded -q -i out.data >stacks && spins_for ";py::spin:" 32 && synthesize <<-\EOF
		found = set()
		for line in Path("samples").read_text().splitlines():
		    frames = re.findall(r"(py::\S+):(\d+)(?= |$)", line.partition(" py::spin:")[2])
		    found.add(";".join(f"{name}@{number}" for name, number in reversed(frames)))
		expected = set(Path("expected").read_text().splitlines())
		assert expected and found - {""} == expected, "\n".join(sorted(found ^ expected))
	EOF
}

# config NAME: one of the variables of $python's build.
config() {
	"$python" -c 'import sys, sysconfig; print(sysconfig.get_config_var(sys.argv[1]))' "$1"
}

for python in "$PYTHON" ${PYTHONS:-}; do
	headers=$(config INCLUDEPY) library=$(config LIBDIR)/libpython$(config LDVERSION).so
	has_headers=$([ -f "$headers/internal/pycore_runtime.h" ] || echo HEADERS)
	has_library=$([ -f "$library" ] || echo LIBPYTHON)
	has_testcapi=$("$python" -c 'import _testcapi' 2>/dev/null || echo TESTCAPI)
	export python headers library

	test_expect_success "$has_headers" "$python: the layout is that of its headers" '
		gcc -w -I"$TESTS/.." -I"$headers" -I"$headers/internal" -I"$headers/internal/mimalloc" \
			-D_GNU_SOURCE -o check "$FIXTURES/python/layout.c" "$TESTS/../pdrecord/python/layout.c" &&
		"$python" -c "import ctypes as c, os
os.write(1, (c.c_char * 768).in_dll(c.pythonapi, \"_PyRuntime\"))" >table &&
		./check <table
	'

	test_expect_success "$python: every stack is as Python itself has it" '
		record "$python" "$SCENES" methods callback generators coroutines reuse alphabets \
			forked again &&
		agrees
	'

	test_expect_success "$python: each thread has its own frames, also after a fork" '
		record "$python" "$SCENES" threads forked_by_thread && agrees
	'

	test_expect_success "$python: C lies below Python, and no loop is left" '
		record "$python" "$SCENES" callback && folded -i out.data >stacks &&
		grep ";_start;.*;py::<module>:[^;]*;py::callback:.*<lambda>:[^;]*;py::spin:[^;]*;" stacks &&
		! grep "EvalFrameDefault.*py::spin" stacks
	'

	test_expect_success "$has_library" "$python: a libpython that is loaded late" '
		cat >host.c <<-\EOF &&
			#include <dlfcn.h>
			#include <time.h>
			int main(int argc, char **argv)
			{
				while (clock() < 20000);
				void *lib = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
				while (clock() < 120000);
				return ((int (*)(int, char **))dlsym(lib, "Py_BytesMain"))(argc - 2, argv + 2);
			}
		EOF
		gcc -o host host.c -ldl &&
		record ./host "$library" "$python" "$SCENES" callback methods generators && agrees
	'

	test_expect_success "$has_testcapi" "$python: a subinterpreter runs above its caller" '
		cat >sub.py <<-\EOF &&
			import _testcapi
			def outer(): _testcapi.run_in_subinterp("def inner(): sum(range(4000000))\ninner()")
			outer()
		EOF
		record "$python" sub.py && folded -i out.data |
		grep "py::<module>:[^;]*;py::outer:.*;py::<module>:<string>;py::inner:<string>;"
	'

	test_expect_success NAMESPACES "$python: in a pid namespace" '
		record unshare -pfm --mount-proc "$python" "$SCENES" threads forked && agrees
	'
done

test_expect_success 'a program that becomes Python is read from its start' '
	record sh -c "i=0; while [ \$((i += 1)) -lt 200000 ]; do :; done; exec \"\$@\"" - \
		"$PYTHON" "$SCENES" methods callback &&
	agrees
'

test_expect_success 'an unknown version costs one warning, and keeps its native stacks' '
	cat >future.c <<-\EOF &&
		#include <time.h>
		char _PyRuntime[4096], PyCode_Type[512];
		const unsigned long Py_Version = 0x036300f0;
		void _PyEval_EvalFrameDefault(void) { while (clock() < 100000); }
		int main(void) { _PyEval_EvalFrameDefault(); }
	EOF
	gcc -rdynamic -o future future.c && record sh -c "./future && ./future" 2>err &&
	test "$(grep -c "a Python (3.99) whose frames cannot be read" err)" = 1 &&
	folded -i out.data | grep ";main;_PyEval_EvalFrameDefault"
'

test_expect_success USER_ONLY 'a process that may not be read costs one warning' '
	unprivileged pdrecord --python -o out.data "$PYTHON" -c "import ctypes
ctypes.CDLL(None).prctl(4, 0) # PR_SET_DUMPABLE
sum(range(10000000))" 2>err &&
	test "$(grep -c "no permission to read the memory.*no Python frames" err)" = 1 &&
	folded -i out.data | grep "_PyEval_EvalFrameDefault"
'

test_expect_success SAMPLING_ALL 'a system call that writes to the stack does not cost the reading' '
	record -- "$PYTHON" -c "
import time
while time.process_time() < 0.5: pass" &&
	folded -q -i out.data >stacks && has_share "py::<module>" clock_gettime 80
'

test_done
