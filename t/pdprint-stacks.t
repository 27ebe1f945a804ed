#!/bin/sh
test_description='pdprint: call graphs, inclusive costs, folded stacks and named samples'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# recordings: of app: in.* has seven stacks, hybrid.* two core types, and many.* 3,000 stacks.
recordings() {
	program app 'walk visit leaf other tiny' -g && synthesize <<-\EOF
		import random
		def begin(**more):
		    s = Stream("callchain", **more)
		    s.execve(100, "app")
		    return s, s.load(100, "app")

		s, app = begin()
		names = "main", "walk", "visit", "leaf", "other", "tiny"
		at = {name: app[name] + 8 for name in names}
		main, walk, visit, leaf, other, tiny = at.values()
		s.sample(100, 3, leaf, tiny, main)
		s.sample(100, 400, walk, walk, main)
		s.sample(100, 300, leaf, visit, walk, visit, walk, main)
		s.sample(100, 100, leaf, main)
		s.sample(100, 50, leaf + 1, main + 1)
		s.sample(100, 90, leaf, visit, other, main)
		s.sample(100, 57, other, main)
		s.save()

		EVENTS.update({"cpu_atom/cycles/P": 10 << 32, "cpu_core/cycles/P": 4 << 32})
		s, _ = begin(events=["cpu_atom/cycles/P", "cpu_core/cycles/P", "cache-misses"])
		for event, period in enumerate((3, 40, 7)):
		    s.sample(100, period, leaf, main, event=event)
		s.save("hybrid")

		random.seed(1)
		s, sums = begin()[0], {}
		comms = {101: "a", 102: "b;" + "c" * 13, 103: "a"}
		for tid, comm in comms.items():
		    s.comm(100, comm, tid=tid)
		for _ in range(3000):
		    tid, period = random.choice([*comms]), random.choice((1, 2, 1000))
		    stack = random.choices(names[:3], k=random.choice((1, 2, 3, 4, 100)))
		    s.sample(100, period, *(at[name] + random.randrange(2) for name in stack[::-1]), tid=tid)
		    key = (comms[tid].replace(";", ":"), *stack)
		    sums[key] = sums.get(key, 0) + period
		s.save("many")
		order = sorted(sums, key=lambda key: (-sums[key], key))
		Path("many.expect").write_text("".join(f"{';'.join(key)} {sums[key]}\n" for key in order))
	EOF
}

test_expect_success 'folded stacks are merged by name, and come by period, then by name' '
	given recordings &&
	pdhist -i many.data -s comm,pid,addr >hist && pdprint --format folded <hist >actual &&
	test_cmp many.expect actual
'
test_expect_success 'folded joins core types, and names the event that it leaves out' '
	given recordings &&
	pdhist -i hybrid.data -s sym >hist && pdprint --format folded <hist >actual 2>err &&
	test "$(cat actual)" = "main;leaf 43" && grep "leaves out cache-misses" err
'
test_expect_success 'the page joins core types too' '
	given recordings &&
	pdhist -i hybrid.data -s sym >hist && pdprint --format html <hist >page &&
	grep -o "{.name.:[^,]*,.unit.:[^,]*,.whole.:[0-9]*" page | tr -d \" >actual &&
	lines_are actual "{name:cycles:P,unit:,whole:43" "{name:cache-misses,unit:,whole:7"
'
test_expect_success 'folded takes rows with no stack, but not a recording' '
	given recordings &&
	pdhist -i in.data --no-stacks | pdprint --format folded >actual && grep -x "app;leaf 543" actual &&
	test_expect_code 1 pdprint --format folded <in.pipe 2>err && grep "put pdhist before" err
'
test_expect_success 'a sample counts once toward each function on its stack' '
	given recordings &&
	rows symbol,period,children_period,children_overhead --children -i in.data >actual &&
	cat >expect <<-\EOF && test_cmp expect actual
	main | 0 | 1000 | 100.00
	walk | 400 | 700 | 70.00
	leaf | 543 | 543 | 54.30
	visit | 0 | 390 | 39.00
	other | 57 | 147 | 14.70
	tiny | 0 | 3 | 0.30
	EOF
'
test_expect_success 'a filtered frame gives no line, but its callers still count it' '
	given recordings &&
	rows symbol,period,children_period --children -S other -i in.data >actual &&
	test "$(cat actual)" = "other | 57 | 147"
'
test_expect_success 'stacks are drawn as a graph, without what is below MIN' '
	given recordings &&
	pdhist -i in.data -S leaf >hist && pdprint -g graph,10 <hist >table &&
	sed -n "/^#/!s/^            //p" table >actual && cat >expect <<-\EOF && test_cmp expect actual
	|
	---leaf
	   |
	   |--39.00%--visit
	   |          |
	   |           --30.00%--walk
	   |                     visit
	   |                     walk
	   |                     main
	   |
	    --15.00%--main
	EOF
'
test_expect_success 'LIMIT bounds the branches at a fork, and the chains' '
	given recordings &&
	pdhist -i in.data -S leaf >hist &&
	pdprint -g graph,0,1 <hist >table && grep -e "--30.00%--walk" table && ! grep -e "%--main" table &&
	pdprint -g folded,0,2,count -G <hist >table && body table >actual &&
	printf "%s\n" "54.30% app app" "1 main;walk;visit;walk;visit;leaf" "2 main;leaf" >expect &&
	test_cmp expect actual
'
test_expect_success '-g none drops the graphs, and -g with no stacks says what to record' '
	given recordings &&
	pdhist -i in.data -S leaf >hist &&
	pdprint -g none <hist >table && test "$(body table)" = "54.30% app app" &&
	pdhist -i in.data --no-stacks >flat && test_expect_code 1 pdprint -g <flat >table 2>err &&
	grep "pdrecord -g" err && grep leaf table
'
for children in --no-children --children; do
	for flags in '' -G '-g callee' '-g graph,10,caller' '-g fractal,0.1' '-g graph,0,period' \
		'-g graph,0,count' '-g flat,0.5,callee' '-g folded,0.5,callee' '--percent-limit 12'; do
		test_expect_success PERF "the graphs are those of perf report $children $flags" '
			given recordings &&
			perf report --stdio -i in.data $children $flags >report && body report >expect &&
			pdhist -i in.data ${children#--no-children} >hist && pdprint $flags <hist >table &&
			body table >actual && grep leaf actual && test_cmp expect actual
		'
	done
done
test_expect_success 'a named sample is a line, then its stack' '
	given recordings &&
	pdhist -i in.data --samples >hist && pdprint <hist >listing && body listing >actual &&
	test "$(head -n 1 actual)" = "app 100 [000] 1.000003: 3 cycles:" &&
	sed -n 2p actual | grep " leaf+0x8 (/.*/app)$" &&
	pdprint -g none --ns <hist >listing && test "$(wc -l <listing)" = 7 &&
	grep " 1.000003000: .* leaf+0x8 " listing
'
test_expect_success PERF 'named samples read as those of perf script' '
	given recordings &&
	pdhist -i in.data --samples >hist &&
	perf script -G -i in.data >script && pdprint -g none <hist >listing &&
	body script | cut -d " " -f 1-6,8- >expect && body listing | cut -d " " -f 1-6,8- >actual &&
	test_cmp expect actual
'
test_expect_success 'samples are never added up or sorted, and parts make one listing' '
	given recordings &&
	pdhist -i in.data --samples >hist &&
	cat hist hist >twice && pdprint --format tsv <twice >tsv 2>err && test_must_be_empty err &&
	test "$(columns period <tsv | xargs)" = "3 400 300 100 50 90 57 3 400 300 100 50 90 57" &&
	columns stack <tsv | sed "s/^/app;/" >expect &&
	pdprint --format folded <twice | cut -d " " -f 1 >actual && test_cmp expect actual &&
	test_expect_code 1 pdprint --percent-limit 1 <hist 2>err && grep -e --samples err
'
test_expect_success 'in json a sample has its frames, innermost first' '
	given recordings &&
	pdhist -i in.data --samples >hist &&
	pdprint --format json <hist >json && synthesize <<-\EOF
	import json
	first = json.loads(open("json").readline())
	assert (first["time"], first["pid"], first["period"]) == (1.000003, 100, 3), first
	assert [frame["symbol"] for frame in first["stack"]] == ["leaf", "tiny", "main"], first
	EOF
'
test_expect_success 'an unknown caller of the kernel is not marked as kernel code' '
	synthesize <<-\EOF &&
	text = 0xFFFFFFFF81000000
	write_kallsyms("kallsyms", {"T _text": text, "T schedule": text + 64, "T _etext": text + 128})
	s = Stream("callchain")
	s.kernel(text, 128)
	s.sample(1, 1, text + 64, 0x1234)
	s.save("entry")
	EOF
	pdhist -i entry.pipe --kallsyms kallsyms --children -s sym >entry.hist &&
	pdprint -g none <entry.hist >table && grep -F "[k] schedule" table && grep -F "[.] [unknown]" table
'
test_done
