#!/bin/sh
test_description='pdhist: --focus, --ignore and --hide'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

stacks() {
	program app "parse scan emit copy" && synthesize <<-\EOF &&
		s = Stream("callchain")
		s.execve(1, "app")
		app = s.load(1, "app")
		for period, names in (1, "copy scan parse main"), (2, "copy emit main"), (4, "scan parse main"), (8, "parse main"):
		    s.sample(1, period, *(app[name] + 4 for name in names.split()))
		s.save()
	EOF
	pdhist -i in.data >in.hist && pdhist --detail -i in.data >in.detail
}

for input in in.data in.hist in.detail; do
	test_expect_success "$input: each of the three, and all together" '
		given stacks && folded --focus "^scan$" -i $input >actual &&
		lines_are actual "app;main;parse;scan 4" "app;main;parse;scan;copy 1" &&
		folded --ignore scan --ignore emit -i $input >actual && lines_are actual "app;main;parse 8" &&
		rows period,symbol --hide "copy|scan" --no-stacks -s symbol -i $input >actual &&
		lines_are actual "13 | parse" "2 | emit" &&
		folded --focus "scan|copy" --ignore emit --hide scan -i $input >actual &&
		lines_are actual "app;main;parse 4" "app;main;parse;copy 1"
	'
done

test_expect_success 'a hidden function has no row under --children, and a stack of only those goes' '
	given stacks && rows symbol --children --hide "main|parse" -s symbol -i in.data >actual &&
	lines_are actual scan copy emit
'

test_expect_success 'the time of a hidden function goes to a real one, and not to code inlined there' '
	echo "main;parse;peek_[i];copy 3" >in.folded &&
	rows symbol --hide copy -s symbol -i in.folded >actual && lines_are actual parse &&
	rows symbol --hide "copy|parse" -s symbol -i in.folded >actual && lines_are actual main &&
	rows symbol --hide "copy|parse|main" -s symbol -i in.folded >actual && lines_are actual peek
'

test_expect_success '--max-stack cuts what the three have left' '
	given stacks && for input in in.data in.hist; do
		folded --focus parse --hide copy --max-stack 1 -i $input >actual &&
		lines_are actual "app;parse 8" "app;scan 5" || return 1
	done
'

test_expect_success 'the heading says what was left out' '
	given stacks && pdhist --focus emit -i in.data | pdprint >out &&
	grep -x "# Filters: --focus emit, which left out 86.67%" out &&
	pdhist --focus emit -i in.data -o focused.hist &&
	pdhist --hide copy -i in.data | cat in.hist - | pdprint --diff focused.hist >out &&
	grep -x "# Filters before: --focus emit" out && grep -x "# Filters after:  --hide copy" out
'

test_expect_success 'a pattern that is wrong, matches nothing or has no stacks says so' '
	given stacks && test_expect_code 2 pdhist --focus "(" -i in.data >out &&
	pdhist --ignore nothing -i in.data >out 2>err && grep -e "--ignore nothing matches no function" err &&
	pdhist --no-stacks -i in.data | test_expect_code 1 pdhist --hide copy >out 2>err && grep "no stacks" err
'

built_with libdw && test_set_prereq LIBDW

test_expect_success LIBDW 'inlined functions are seen, and shown only under --inline' '
	cat >app.c <<-\EOF &&
		volatile int sink;
		static inline __attribute__((always_inline)) void inner(void) { __asm__("within: nop"); sink = 1; }
		int main(void) { __asm__("without: nop"); inner(); }
	EOF
	gcc -g -O1 -no-pie -o app app.c && synthesize <<-\EOF &&
		at = {line.split()[2]: int(line.split()[0], 16) for line in os.popen("nm app") if len(line.split()) == 3}
		os.system("objcopy -N within -N without app")
		s = Stream("callchain")
		s.execve(1, "app")
		start = s.load(1, "app")["main"] - at["main"]
		s.sample(1, 1, start + at["within"]), s.sample(1, 2, start + at["without"])
		s.save()
	EOF
	folded --focus inner -i in.data >actual && lines_are actual "app;main 1" &&
	folded --ignore inner -i in.data >actual && lines_are actual "app;main 2" &&
	folded --focus inner --inline -i in.data >actual && lines_are actual "app;main;inner 1"
'

test_done
