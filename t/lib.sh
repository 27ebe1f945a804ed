# shellcheck shell=sh
# Sourced by every test script, after it has set test_description.  The programs of $PD_BUILD
# (default: build/) are then on PATH.
#
# Each test stands alone: it runs in a subshell, in an empty folder of its own that is also HOME,
# so no file, variable or prerequisite reaches the next.  What tests share is a fixture, a function
# that writes files into the current folder.  "given FIXTURE" builds it once for the script and
# gives the test a copy.  A recording in that copy names the original binaries, so a test that
# changes them, or has pd write beside them, calls the function itself.
#
# Offsets, record types and feature numbers have their names in lib/stream.py; see also value_of.
#
# Prerequisites:
#   PERF          stock perf runs
#   NATIVE        pd runs on this CPU, not under an emulator that lacks a vDSO, vfork and locales,
#                 and in a byte order whose pipes perf cannot read
#   X86_64        that is the machine, and so what gcc builds for
#   SAMPLING      the kernel lets us sample our own processes
#   SAMPLING_ALL  and also the kernel and all CPUs

TESTS=$(cd "$(dirname "$0")" && pwd)
FIXTURES=$TESTS/fixtures
PD_BUILD=$(cd "${PD_BUILD:-$TESTS/../build}" && pwd) || {
	echo "Bail out! nothing is built; use t/run"
	exit 1
}
for stage in "$PD_BUILD"/pd*/; do
	PATH=${stage%/}:$PATH
done

# A sanitizer's report must not pass for one of our own exit statuses.
ASAN_OPTIONS=halt_on_error=1:exitcode=99${ASAN_OPTIONS:+:$ASAN_OPTIONS}
UBSAN_OPTIONS=halt_on_error=1:exitcode=99:print_stacktrace=1${UBSAN_OPTIONS:+:$UBSAN_OPTIONS}
TSAN_OPTIONS=halt_on_error=1:exitcode=99${TSAN_OPTIONS:+:$TSAN_OPTIONS}
PYTHON=$(python3 -c 'import sys; print(sys.executable)') # a shim may need the real HOME
export TESTS FIXTURES PD_BUILD PATH ASAN_OPTIONS UBSAN_OPTIONS TSAN_OPTIONS PYTHON
export DEBUGINFOD_URLS='' PYTHONDONTWRITEBYTECODE=1 SHARNESS_TEST_DIRECTORY="$TESTS"
unset PERF_BUILDID_DIR XDG_CACHE_HOME

# shellcheck source=/dev/null
. "${SHARNESS:-$(dpkg -L sharness | grep '/sharness\.sh$')}"

if perf version >/dev/null 2>&1; then
	test_set_prereq PERF
fi
if [ "$(uname -m)" = x86_64 ]; then
	test_set_prereq X86_64
fi
if [ -z "${PD_EMULATOR:-}" ]; then
	for allowed in NATIVE $("$PYTHON" -S "$TESTS/lib/may_sample.py"); do
		test_set_prereq "$allowed"
	done
fi

# This replaces the function by which sharness runs the body of a test.
# shellcheck disable=SC2154 # the variables are sharness's
test_run_() (
	enter "$SHARNESS_TRASH_DIRECTORY/$test_count" || exit
	if [ -n "$chain_lint" ]; then
		test_eval_ "(exit 117) && $1"
		[ $? = 117 ] || error "bug in the test script: broken &&-chain: $1"
	fi
	test_cleanup=:
	test_eval_ "$1"
	eval_ret=$?
	test_eval_ "$test_cleanup"
	echo >&3 # the result starts a line, whatever the test printed
	exit "$eval_ret"
)

# enter FOLDER: make it anew, as the current folder and HOME.
enter() {
	rm -rf "$1" && mkdir -p "$1" && cd -P "$1" && HOME=$PWD
}

# given FIXTURE [ARG...]: copy here the files that the function writes, running it on first use.
given() (
	folder="$SHARNESS_TRASH_DIRECTORY/given/$*"
	if [ ! -e "$folder.built" ]; then
		(enter "$folder" && "$@") </dev/null && : >"$folder.built" || exit
	fi
	cp -RP "$folder/." .
)

# synthesize [ARG...]: run the Python on standard input, with lib/stream.py's names in scope.
synthesize() {
	{ echo 'from stream import *' && cat; } | PYTHONPATH=$TESTS/lib "$PYTHON" - "$@"
}

# value_of EXPRESSION: print it, given in lib/stream.py's names.
value_of() {
	echo "print($1)" | synthesize
}

# functions NAME...: print C source for functions that are each over 16 bytes long.
functions() {
	echo 'static volatile int sink;'
	printf 'int %s(void) { for (int i = 0; i < 9; i++) sink += i; return sink; }\n' "$@"
}

# program OUTPUT 'NAME...' [FLAG...]: link those functions, and main unless it is -shared.
program() (
	output=$1 names=$2
	shift 2
	case " $* " in
	*' -shared '*) ;;
	*) names="$names main" ;;
	esac
	# shellcheck disable=SC2086
	functions $names | gcc -O0 -fPIC -pie -Wl,--build-id -o "$output" "$@" -x c -
)

# build_id FILE: print an ELF file's build-id.
build_id() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# serve_debug_files FOLDER: be the test's debuginfod server, which logs to server.log.
serve_debug_files() {
	mkfifo port || return
	"$PYTHON" -c '
import functools, http.server as h, signal, sys
signal.alarm(60)
s = h.HTTPServer(("127.0.0.1", 0), functools.partial(h.SimpleHTTPRequestHandler, directory=sys.argv[1]))
print(s.server_port, flush=True)
s.serve_forever()' "$1" >port 2>server.log &
	test_when_finished "kill $!" && read -r number <port &&
		export DEBUGINFOD_URLS="http://127.0.0.1:$number" no_proxy=127.0.0.1
}

# columns NAME,... <TSV: print those columns, joined by " | ", without the header line.
columns() {
	awk -F '\t' -v columns="$1" '
		NR == 1 {
			for (i = 1; i <= NF; i++)
				at[$i] = i
			n = split(columns, want, ",")
			for (i = 1; i <= n; i++)
				if (!(want[i] in at)) {
					print "no column " want[i] >"/dev/stderr"
					exit 1
				}
			next
		}
		{
			for (i = 1; i <= n; i++)
				printf "%s%s", $at[want[i]], (i < n) ? " | " : "\n"
		}'
}

# rows NAME,... [ARG...]: print those columns of the rows that pdhist ARG... counts.
rows() (
	names=$1
	shift
	pdhist "$@" >rows.hist && pdprint --format tsv <rows.hist >rows.tsv &&
		columns "$names" <rows.tsv
)

# hit FILE SYMBOL...: write in.pipe, with a sample in each symbol, by falling period.
hit() {
	synthesize "$@" <<-\EOF
		import sys
		s = Stream()
		image = s.load(1, sys.argv[1], build_id=True)
		for n, name in enumerate(sys.argv[2:]):
		    s.sample(1, 100 - n, image[name] + 4)
		s.save()
	EOF
}

# lines_are FILE LINE...: the file holds exactly those lines.
lines_are() (
	file=$1
	shift
	printf '%s\n' "$@" >"$file.expected" && test_cmp "$file.expected" "$file"
)

# built_with LIBRARY: whether that optional library, such as libdw, is in the build.
built_with() {
	grep -q -e "-l${1#lib}\\b" -e "/$1\\.\\(so\\|a\\)" -e "locate/${1#lib}\\.c" "$PD_BUILD/build.ninja"
}

# folded [ARG...]: print the stacks that pdhist ARG... counts, sorted.
folded() {
	pdhist "$@" >folded.hist && pdprint --format folded <folded.hist >folded.out &&
		LC_ALL=C sort folded.out
}

# body [FILE]: print the rows of a table, with single blanks.
body() {
	sed -e '/^#/d' -e '/^ *$/d' -e 's/  */ /g' -e 's/^ //' -e 's/ $//' "$@"
}

# unmarked FILE: print a stream that pd wrote, without the marks that begin and end it.
unmarked() {
	synthesize "$1" <<-\EOF
		import sys
		data = Path(sys.argv[1]).read_bytes()
		byte_order("little" if data.startswith(b"PERF") else "big")
		for kind in UPDATE_BEGIN, UPDATE_END:
		    mark = re.escape(pack("IHHQ", EVENT_UPDATE, 0, MARK_SIZE, kind)) + b".{16}"
		    data = re.sub(mark, b"", data, flags=re.S)
		sys.stdout.buffer.write(data)
	EOF
}
