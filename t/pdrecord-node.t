#!/bin/sh
test_description='pdrecord --node, with the programs in NODES, or else the default one'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

case $(uname -m):${NODES:-$(node --version 2>/dev/null)} in
x86_64:/* | x86_64:v2[0246].*) ;;
*)
	skip_all='it takes Node 20, 22, 24 or 26 on x86-64'
	test_done
	;;
esac
unshare -pfm --mount-proc true 2>/dev/null && test_set_prereq NAMESPACES

SCENES=$FIXTURES/node/scenes.js
export SCENES

# record NODE-ARGUMENT...: leave the stacks in "stacks".
record() {
	# shellcheck disable=SC2086
	${RUN:-} pdrecord --node -F 499 -o out.data ${WITHIN:-} "$node" "$@" >expected &&
		folded -q -i out.data >stacks
}

# agrees: the lines of the callers of spin() are exactly those that V8 printed, and the calls have at
# least half of the 60 ms that each takes, or the milliseconds given.
agrees() {
	spins_for ";js::spin:[^;]*;js::burn:" "${1:-30}" && synthesize <<-\EOF
		found = set()
		for line in Path("samples").read_text().splitlines():
		    callers = re.split(r"js::burn:\S+ js::spin:\S+", line)[1:]
		    found.add(";".join(reversed(re.findall(r"scenes\.js:(\d+)(?= |$)", "".join(callers)))))
		expected = set(Path("expected").read_text().splitlines())
		assert expected and found - {""} == expected, "\n".join(sorted(found ^ expected))
	EOF
}

# Its one function calls its argument.
addon() {
	gcc -w -std=gnu89 -shared -fPIC -o addon.node -x c - <<-\EOF
		void *in_c(void *env, void *call)
		{
			long count = 1;
			void *callback, *self, *result;
			napi_get_cb_info(env, call, &count, &callback, &self, 0L);
			napi_call_function(env, self, callback, 0L, 0L, &result);
			return result;
		}
		void *napi_register_module_v1(void *env, void *exports)
		{
			napi_create_function(env, "viaC", -1L, in_c, 0L, &exports);
			return exports;
		}
	EOF
}

for node in ${NODES:-node}; do
	version=$("$node" --version)
	export node

	# With no compiler; with all but the last; with all; and with all at once.  A stack comes twice,
	# as a preempted thread that holds the lock on the mappings can keep one from being read.
	for flags in '--no-opt --no-maglev --no-sparkplug' '--no-opt --always-sparkplug' --sparkplug \
		'--no-concurrent-recompilation --no-concurrent-osr'; do
		test_expect_success "$version $flags: every stack is as V8 itself has it" "
			record $flags \"\$SCENES\" plain hot callback later worker plain callback later worker && agrees
		"
	done

	test_expect_success "$version: methods, callbacks and names beyond ASCII" '
		record "$SCENES" plain callback wasm &&
		sed "s|:/[^;]*scenes.js||g" stacks >names &&
		grep ";node::Start;.*;js::plain;js::größe𐐀;js::spin" names >/dev/null &&
		grep ";js::plain;js::Shape;js::draw;js::spin" names >/dev/null &&
		grep ";js::callback;js::sort:;js::(anonymous);js::spin" names >/dev/null &&
		grep ";js::callback;js::toJSON;js::spin" names >/dev/null &&
		grep ";js::wasm;(wasm);js::b;js::spin" names >/dev/null && ! grep wasm:// names
	'

	test_expect_success "$version: a builtin keeps its frame where it is inlined" '
		record --no-concurrent-recompilation --no-concurrent-osr "$SCENES" mapped && agrees &&
		has_share ";js::each:[^;]*;js::map:;js::spin:" ";js::spin:[^;]*;js::burn:" 95
	'

	test_expect_success "$version: code that has no file is named by its URL, and never by its text" '
		record "$SCENES" urls && grep -q ";js::marked:named.js;js::burn" stacks &&
		grep -q ";js::inline:data:text/javascript;js::burn" stacks && ! grep -ac "js::[[:print:]]*secret" out.data &&
		pdhist -q -i out.data -s srcline --children | pdprint --format tsv >rows && ! grep "early.js:[1-9]" rows &&
		grep -q ";js::early:early.js;js::burn" stacks
	'

	test_expect_success "$version: an addon lies between its caller and its callback" '
		given addon && record "$SCENES" addon addon addon addon && agrees &&
		grep ";js::addon:[^;]*;in_c;js::fromC:[^;]*;js::spin" stacks >/dev/null
	'

	test_expect_success "$version: a regular expression is named, under its caller" '
		record "$SCENES" regexp && has_share ";js::regexp:.*;[(]regexp[)]" ";js::regexp:" 80 &&
		has_share ";node::Start;.*;js::regexp:" ";[(]regexp[)]" 90
	'

	test_expect_success "$version: functions that share an address keep their own names" '
		record --expose-gc "$SCENES" evaluated &&
		sed -n "s/.*;js::outer\([0-9]\):;js::inner\([0-9]\):;js::burn.*/\1 \2/p" stacks | sort -u >pairs &&
		test "$(wc -l <pairs)" -ge 9 && awk "\$1 != \$2 { exit 1 }" pairs
	'

	# Its helper threads often hold the lock on the mappings, and nothing can be read meanwhile.
	test_expect_success "$version: the collector is under the function that has called for it" '
		record --single-threaded-gc --max-semi-space-size=2 "$SCENES" garbage &&
		has_share ";js::garbage:" ";node::Start;.*CollectGarbage" 80
	'

	test_expect_success "$version: an ES module has its path" '
		echo "function work() { for (const end = Date.now() + 200; Date.now() < end;); }
		await 0; work();" >"ü ber.mjs" &&
		record "ü ber.mjs" && grep -F ";js::work:$(pwd -P)/ü ber.mjs" stacks >/dev/null
	'

	test_expect_success "$version: a running one shows what blocks its event loop" '
		{ "$node" "$SCENES" parked >ready & } && pid=$! &&
		test_when_finished "kill $pid" && await grep -q ready ready && sleep 0.1 &&
		pdrecord --node --off-cpu -p $pid --duration 0.3 -o out.data &&
		pdinject -s -i out.data >waits.pipe && folded -q --wall <waits.pipe >stacks && is_about ";js::parked:" 300 30 &&
		rows parent -q --wall --tid $pid -s parent -p "^js::[^:]*:/" --no-stacks <waits.pipe >actual &&
		head -n 1 actual | grep "^js::parked:"
	'
done

test_expect_success 'its functions are those of an imported .cpuprofile' '
	record --cpu-prof --cpu-prof-name own.cpuprofile "$SCENES" plain hot &&
	pdhist -q -i out.data -i own.cpuprofile -s symbol --no-stacks | pdprint --format tsv >rows &&
	test "$(grep -c js::burn: rows)" = 1
'

test_expect_success NAMESPACES 'in a pid namespace' '
	WITHIN="unshare -pfm --mount-proc" record "$SCENES" hot worker && agrees
'

command -v javac >/dev/null && test_set_prereq JAVA

# The namespace keeps it from reading the machine's other processes.
test_expect_success NAMESPACES,JAVA 'one recording of all CPUs names Python, Java and JavaScript' '
	javac -encoding UTF-8 -d . "$FIXTURES"/java/*.java && cat >script <<-\END &&
		"$PYTHON" "$FIXTURES/python/scenes.py" methods callback generators &
		java -XX:-UsePerfData Scenes interpreted &
		"$node" "$SCENES" plain && wait
	END
	unshare -pfm --mount-proc pdrecord -a --python --java --node -o out.data sh script >/dev/null &&
	folded -q -i out.data >stacks && grep -q ";py::<module>:.*;py::spin:" stacks &&
	grep -q ";Scenes.main;.*;Scenes.burn" stacks && grep -q ";js::plain:.*;js::burn:" stacks
'

test_expect_success USER_ONLY 'without privileges' '
	RUN=unprivileged WITHIN=-v record "$SCENES" hot worker 2>err && agrees "$(part_read 30 <err)"
'

test_expect_success 'an unknown version costs one warning, and keeps its native stacks' '
	build future -O0 -rdynamic <<-\EOF &&
		int v8dbg_HeapObjectTagMask = 3, _ZN2v88internal7Version6major_E = 99;
		void interpret(void) { while (clock() < 100000); }
		int main(void) { interpret(); }
	EOF
	pdrecord --node -o out.data sh -c "./future && ./future" 2>err &&
	test "$(grep -c "a V8 (99.0) whose frames cannot be read" err)" = 1 &&
	folded -i out.data | grep ";main;interpret"
'

test_done
