#!/bin/sh
test_description='the recipes for questions, languages and CI, as pd(7) has them'
export RUSTUP_HOME="${RUSTUP_HOME:-$HOME/.rustup}" # the tests have another HOME
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

built_with libiberty && test_set_prereq IBERTY
for tool in go javac node rustc; do
	command -v $tool >/dev/null && test_set_prereq "$(echo $tool | tr "[:lower:]" "[:upper:]")"
done

pdrecord -q --off-cpu --wakers -o /dev/null -- true 2>/dev/null && test_set_prereq TRACING

# follow LANGUAGE PATTERN: run its recipe; a stack matches, and pdhist has nothing to advise.
follow() {
	sed -n "/^\\.It $1\$/,/^\\.\\(It\\|El\\)/p" "$TESTS/../man/pd.7" |
		sed -n -e 's/^\.Dl //p' -e '/^\.Bd/,/^\.Ed/{/^\./d;s/\\e$/\\/;p}' >recipe &&
		sh recipe >in.pipe && folded --pid "$(first_pid)" <in.pipe >stacks 2>err &&
		rm -f "/tmp/perf-$(first_pid).map" && grep -e "$2" stacks | head -3 | grep . &&
		! grep "% of the samples" err
}

first_pid() {
	rows tgid -q -s tgid --no-stacks <in.pipe | head -1
}

test_expect_success SAMPLING,IBERTY 'C and C++' '
	cat >app.cc <<-\EOF &&
	volatile long sink;
	[[gnu::noinline]] void inner() { for (long i = 0; i < 200000000; i++) sink = i; }
	[[gnu::noinline]] void outer() { inner(); sink = 0; }
	int main() { outer(); return sink; }
	EOF
	g++ -O2 -o app app.cc && follow "C and C++" "main;outer;inner"
'

test_expect_success SAMPLING,IBERTY,RUSTC 'Rust' '
	cat >app.rs <<-\EOF &&
	use std::hint::black_box;
	#[inline(never)] fn inner() { for i in 0..200_000_000u64 { black_box(i); } }
	#[inline(never)] fn outer() { inner(); black_box(0); }
	fn main() { outer(); black_box(1); }
	EOF
	mkdir -p target/release && rustc -O -o target/release/app app.rs && follow Rust "outer;.*inner"
'

test_expect_success SAMPLING,GO 'Go' '
	cat >app.go <<-\EOF &&
	package main
	var sink int
	//go:noinline
	func step(i int) { sink += i }
	//go:noinline
	func inner() { for i := 0; i < 100000000; i++ { step(i) } }
	func main() { inner() }
	EOF
	CGO_ENABLED=0 go build -ldflags "-s -w" -o app app.go && follow Go "main.main;main.inner"
'

test_expect_success SAMPLING,JAVAC 'Java' '
	cat >App.java <<-\EOF &&
	class App {
	    static long spin(long n) { for (int i = 0; i < 9999; i++) n = n * 31 + i; return n; }
	    public static void main(String[] words) {
	        long n = 0;
	        for (int i = 0; i < 50000; i++) n = spin(n);
	        System.err.println(n);
	    }
	}
	EOF
	javac App.java && follow Java "JavaMain;.*App.spin"
'

test_expect_success SAMPLING,NODE 'Node' '
	cat >app.js <<-\EOF &&
	function spin() { let n = 0; for (let i = 0; i < 3e8; i++) n = (n * 31 + i) | 0; return n; }
	function outer() { console.error(spin()); }
	outer();
	EOF
	follow Node "outer.*;.*spin"
'

script() {
	cat >app.py <<-\EOF
		def spin():
		    for i in range(9_000_000):
		        i * i
		def outer():
		    spin()
		outer()
	EOF
}

# The python3 on PATH may be a shim, whose shells would be sampled too.
test_expect_success SAMPLING 'Python' '
	mkdir bin && ln -s "$PYTHON" bin/python3 && PATH=$PWD/bin:$PATH &&
	script && follow Python "py::outer.*;py::spin"
'

# benchmark FILE MILLISECONDS STATUS: it uses so much CPU time, however busy the machine is.
benchmark() {
	mkdir -p "$(dirname "$1")" && cc -O1 -o "$1" -x c - <<-EOF
		#include <stdio.h>
		#include <time.h>
		int main(void) {
			while (clock() < $2 * (CLOCKS_PER_SEC / 1000))
				for (volatile int i = 0; i < 100000; i++);
			puts("done");
			return $3;
		}
	EOF
}

questions() {
	sed -n '/^\.Ss By question/,/^\.El/s/^\.It //p' "$TESTS/../man/pd.7" | sed "s/\\\\(aq/'/g"
}

# answer QUESTION: run that row's pipeline.
answer() {
	bash -o pipefail -c "$(questions | sed -n "s/^$1 Ta Li //p")" </dev/null
}

test_expect_success SAMPLING 'which Python function?' '
	script && answer "Which Python function?" >out && grep -v "^#" out | head -1 | grep "py::spin:.*app.py"
'

test_expect_success TRACING 'who holds the lock?' '
	cc -O0 -pthread -o app -x c - <<-\EOF &&
	#include <pthread.h>
	#include <unistd.h>
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	void need(void) { pthread_mutex_lock(&lock); }
	void *needy(void *none) { need(); return none; }
	void hog(pthread_t *other) {
		pthread_mutex_lock(&lock), pthread_create(other, 0, needy, 0);
		usleep(300000), pthread_mutex_unlock(&lock);
	}
	int main(void) { pthread_t other; hog(&other); return pthread_join(other, 0); }
	EOF
	answer "Who holds the lock?" >out && tr -d " |\n" <out >flat &&
	grep "hog.*\[wokenbyapp\].*need\|need.*\[wokenbyapp\].*hog" flat && grep "\[timer\]" out
'

test_expect_success TRACING 'which call is slow, and who allocates and reads most?' '
	cc -O0 -o app -x c - <<-\EOF &&
	#include <fcntl.h>
	#include <stdlib.h>
	#include <unistd.h>
	char room[1 << 20];
	void greedy(void) { free(malloc(1 << 30)); }
	void reader(void) { read(open("/dev/zero", O_RDONLY), room, sizeof room); }
	int main(void) { greedy(), reader(), usleep(100000); return 0; }
	EOF
	answer "How long is a call?" >out && grep " [0-9.]* *ms .* main" out &&
	answer "Which system call?" >out && body out | head -1 | grep nanosleep &&
	answer "Who allocates most?" >out && body out | head -5 | grep greedy &&
	answer "Why is it slow at times?" >out && body out | head -8 | grep -e sleep &&
	answer "Who reads most?" >out && body out | head -8 | grep reader
'

# The burst fits in the buffer, so the result does not depend on when the recorder gets to run.
test_expect_success TRACING 'the shares of a busy allocator are exact' '
	cc -O2 -o app -x c - <<-\EOF &&
	#include <stdlib.h>
	#include <unistd.h>
	void *volatile kept;
	#define CALLER(name, size) __attribute__((noipa)) void name(void) { free(kept = malloc(size)); }
	CALLER(one, 100) CALLER(two, 200) CALLER(three, 300) CALLER(rare, 160000)
	int main(void)
	{
		for (int n = 0; n < 8000; n++)
			one(), two(), three();
		for (int n = 0; n < 20; n++)
			rare(), usleep(1000);
	}
	EOF
	answer "Who allocates most?" >out && grep -o "[0-9.]*%--.*" out >actual &&
	lines_are actual 40.00%--rare 30.00%--three 20.00%--two 10.00%--one
'

test_expect_success SAMPLING 'each pipeline in the table of questions gives a report' '
	questions | grep -v -e --wakers -e --calls -e uprobe >questions &&
	grep "What is hot" questions &&
	script && benchmark ./app 100 0 && pdrecord -- ./app | pdhist >old.hist &&
	while read -r row; do
		echo "$row" && rm -f app.html &&
		bash -o pipefail -c "${row#* Ta Li }" </dev/null >out &&
		{ test -s out || test -s app.html; } || return 1
	done <questions
'

test_expect_success SAMPLING 'the gate of pd(7) fails a slower benchmark, and a broken one' '
	sed -n "/^\\.Ss A gate in CI/,/^\\.Ed/p" "$TESTS/../man/pd.7" | sed "1,/^\\.Bd/d;\$d" >recipe &&
	benchmark main/bench 320 0 && benchmark change/bench 200 0 && sh recipe >out && grep "<svg" diff.svg &&
	benchmark change/bench 200 7 && test_expect_code 7 sh recipe >out &&
	benchmark main/bench 200 0 && benchmark change/bench 320 0 &&
	test_expect_code 3 sh recipe >out 2>err && grep "main: .* of the growth" err
'

test_expect_success SAMPLING 'so does that of the README' '
	sed -n "/# Fail a CI job/,/--fail-slower/p" "$TESTS/../README.md" >recipe &&
	benchmark ./bench 200 0 && sed "\$d" recipe | sh && mv change.hist main.hist &&
	benchmark ./bench 320 0 && test_expect_code 3 sh recipe >out &&
	mv change.hist main.hist && benchmark ./bench 200 0 && sh recipe >out &&
	benchmark ./bench 200 7 && test_expect_code 7 sh recipe >out
'

test_done
