#!/bin/sh
test_description='pdrecord --java, with the JDKs whose bin folders are in JDKS, or else the default one'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

if ! test_have_prereq X86_64 || [ -z "${JDKS:-$(command -v javac)}" ]; then
	skip_all='it takes a JDK on x86-64'
	test_done
fi
unshare -pfm --mount-proc true 2>/dev/null && test_set_prereq NAMESPACES

# The compilers run at once, so that a scene reaches compiled code.
FLAGS='-Xmx100m -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Scenes::spin'
FLAGS="$FLAGS -XX:CompileCommand=dontinline,Scenes::replace -XX:-UsePerfData"
export FLAGS

# record JAVA-ARGUMENT...
record() {
	# shellcheck disable=SC2086
	${RUN:-} pdrecord --java -F 499 -o out.data ${WITHIN:-} "$jdk/java" $FLAGS -cp "$classes" "$@" >expected
}

# agrees: the stacks under spin(), with their lines, are exactly those that the VM printed, and they
# have at least half of the 60 ms that each call takes, or the milliseconds given.  Samples
# in which burn() has called something that matches UNLESS are left out.
agrees() {
	folded -q -i out.data >stacks && spins_for ";Scenes.spin;Scenes.burn" "${1:-30}" && synthesize <<-\EOF
		found = set()
		for line in Path("samples").read_text().splitlines():
		    callees, *callers = re.split(r" Scenes\.burn\S* Scenes\.spin\S*", line)
		    if re.search(os.environ.get("UNLESS", "(?!)"), callees):
		        continue
		    frames = re.findall(r" ((?:Scenes|Plug)\S*\.\S+):(\d+)(?= |$)", "".join(callers))
		    found.add(";".join(f"{name}@{number}" for name, number in reversed(frames)))
		expected = {re.sub(r"(java|jdk)\.[^;]*;", "", line) for line in Path("expected").read_text().splitlines()}
		assert expected and found - {""} == expected, "\n".join(sorted(found ^ expected))
	EOF
}

for jdk in ${JDKS:-$(dirname "$(realpath "$(command -v javac)")")}; do
	version=$("$jdk/javac" -version 2>&1 | sed -n 's/^javac \(1\.\)\{0,1\}\([0-9]*\).*/\2/p')
	classes=$PWD/classes$version
	mkdir -p "$classes" && "$jdk/javac" -encoding UTF-8 -d "$classes" "$FIXTURES"/java/*.java
	export jdk classes

	test_expect_success "JDK $version: every stack is as the VM itself has it" '
		record Scenes interpreted inlined deoptimised thread interpreted thread && agrees &&
		grep ";JavaMain;.*;Scenes.main;Scenes.outer;Scenes.middle;Scenes.leaf;Scenes.spin" stacks
	'

	test_expect_success "JDK $version: classes that share an address keep their own names" '
		record -XX:+UseSerialGC Scenes unloaded && agrees
	'

	test_expect_success "JDK $version: C lies between the Java that calls it and the Java that it calls" '
		include=$(dirname "$(realpath "$jdk/javac")")/../include &&
		gcc -shared -fPIC -I"$include" -I"$include/linux" -o libcallback.so -x c - <<-\EOF &&
			#include <jni.h>
			void in_c(JNIEnv *env, jclass c)
			{
				(*env)->CallStaticVoidMethod(env, c, (*env)->GetStaticMethodID(env, c, "fromC", "()V"));
			}
			void Java_Scenes_viaC(JNIEnv *env, jclass c) { in_c(env, c); }
		EOF
		record Scenes callback callback callback callback 2>err && agrees &&
		grep ";Scenes.main;Scenes.viaC;Java_Scenes_viaC;in_c;Scenes.fromC;Scenes.spin" stacks
	'

	# Within the VM, its frames may be half frozen, so the stack is cut where they go on in the heap.
	for collector in -XX:+UseG1GC '-XX:+UseZGC -Xmx1g -Xms1g'; do
		[ "$version" -lt 21 ] || test_expect_success "JDK $version, $collector: a virtual thread shows its own frames" '
			record $collector Scenes virtual yielding && export UNLESS="[Bb]lob|Runtime|stub" && agrees &&
			grep -Ev "Scenes.burn;.*($UNLESS)" stacks >outside && mv outside stacks &&
			has_share "\.runWorker;.*Continuation.run;[a-z.]*Continuation.enter;" Scenes.burn 100
		'
	done

	[ "$version" -lt 25 ] || test_expect_success "JDK $version: a barrier of ZGC has its true callers" '
		record -XX:+UseZGC -XX:CompileCommand=exclude,Scenes::main Scenes barriers &&
		folded -q -i out.data >stacks &&
		has_share ";Scenes.main;Scenes.store;ZBarrier" "(store|unknown.);ZBarrier" 90
	'

	test_expect_success "JDK $version: C1's check of a subtype has its true callers" '
		record -XX:TieredStopAtLevel=1 -XX:-Inline Scenes subtypes && folded -q -i out.data >stacks &&
		has_share ";Scenes.main;Scenes.tests;Scenes.test;" slow_subtype_check 90 &&
		has_share ";Scenes.main;Scenes.tests;Scenes.test[; ]" ";Scenes.test[; ]" 97
	'

	test_expect_success "JDK $version: so has the linker of a method handle" '
		record -XX:TieredStopAtLevel=1 -XX:-Inline Scenes handles && folded -q -i out.data >stacks &&
		has_share ";Scenes.main;Scenes.handles;Scenes.handled;" "MethodHandle.(linkToStatic|invokeBasic) " 80
	'

	# The VM makes this stub late, in room that it had first given to the interpreter.
	[ "$version" -lt 25 ] || test_expect_success "JDK $version: so has the barrier at a method's entry" '
		WITHIN="-F 1999" record -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=0.01 Scenes entries &&
		folded -q -i out.data >stacks && has_share ";Scenes.main;Scenes.enter;" nmethod_stub_entry_barrier 60
	'

	test_expect_success "JDK $version: a frame that the interpreter is filling has its callers" '
		record -Xint Scenes calls && folded -q -i out.data >stacks &&
		has_share ";Scenes.main;" ";Interpreter [0-9]" 75
	'

	test_expect_success "JDK $version: a running VM shows where a parked thread waits" '
		{ "$jdk/java" $FLAGS -cp "$classes" Scenes parked >ready & } && pid=$! &&
		test_when_finished "kill $pid" && await grep -q ready ready && sleep 0.1 &&
		pdrecord --java --off-cpu -p $pid --duration 0.3 -o out.data &&
		pdinject -s -i out.data | folded -q --wall >stacks &&
		is_about ";Scenes.main;java.lang.Thread.sleep" 300 30
	'

	# A new thread makes that call to find its stack, which JDK 8 does once it has listed the thread.
	test_expect_success TRACEFS "JDK $version: a thread that is read as it starts has its frames later" '
		RUN=with_tracefs WITHIN="-e cpu-clock --syscalls=sched_getaffinity taskset -c 0" record Scenes thread &&
		folded -q -e cpu-clock -i out.data >stacks && has_share ";Scenes.burn" "^Thread-0;" 50
	'

	test_expect_success TRACEFS "JDK $version: a wait for a lock names the method that held it" '
		RUN=with_tracefs WITHIN="--off-cpu --wakers" record Scenes lock &&
		pdinject -s -i out.data | folded -q --wall --wakers >stacks &&
		has_share "woken by.*;Scenes.hold" ";Scenes.want;.*woken by Thread-0" 80
	'
done

test_expect_success 'methods of one name have a row each' '
	record Scenes twins && pdhist -q -i out.data --children -s symbol >out.hist &&
	pdprint --format tsv <out.hist >rows && test "$(grep -c Scenes.twin rows)" = 2
'

test_expect_success NAMESPACES 'in a pid namespace' '
	WITHIN="unshare -pfm --mount-proc" record Scenes inlined thread && agrees
'

test_expect_success USER_ONLY 'without privileges' '
	RUN=unprivileged WITHIN=-v record Scenes inlined thread 2>err && agrees "$(part_read 30 <err)"
'

test_expect_success 'an unknown VM costs one warning, and keeps its native stacks' '
	echo "#include <time.h>
	void interpret(void) { while (clock() < 100000); }" | gcc -shared -fPIC -o libjvm.so -x c - &&
	echo "void interpret(void); int main(void) { interpret(); }" | gcc -o other -x c - -x none ./libjvm.so &&
	pdrecord --java -o out.data sh -c "./other && ./other" 2>err &&
	test "$(grep -c "a Java VM whose frames cannot be read" err)" = 1 &&
	folded -i out.data | grep ";main;interpret"
'

test_done
