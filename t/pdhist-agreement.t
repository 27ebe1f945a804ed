#!/bin/sh
test_description='pdhist: different paths and inputs give the same rows'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

libraries() {
	for n in 0 1 2; do
		program "lib$n.so" "$(seq -f "f${n}_%g" 0 5) shared" -shared || return
	done
}

test_expect_success 'the fast and the general path agree, and with the truth' '
	given libraries && synthesize <<-\EOF
	from questions import *
	for chance, data, truth in cases(4):
	    stacks = dict(line.split() for line in answers(hist("", data))[1].decode().splitlines())
	    assert stacks == {stack: str(period) for stack, period in truth.items()}
	    for flags in ["", "--no-stacks"] + [question(chance) for _ in range(6)]:
	        (fast, shortcuts), (general, none) = both_ways(flags, data)
	        assert answers(fast) == answers(general), flags
	        assert none == (0, 0) and (shortcuts[0] or flags not in ("", "--no-stacks")), flags
	EOF
'

test_expect_success 'a recording and its saved histogram give the same answers' '
	given libraries && synthesize <<-\EOF
	from questions import *
	for chance, data, _ in cases(4):
	    saved = hist("-s comm,pid,cpu,dso,symbol", data)
	    for flags in [question(chance) for _ in range(20)]:
	        assert answers(hist(flags, data)) == answers(hist(flags, saved)), flags
	EOF
'

test_expect_success 'callers at near offsets in different files are never taken for each other' '
	synthesize <<-\EOF &&
	s = Stream("callchain")
	for n in range(40):
	    s.mmap(1, 0x10000 * (n + 1), 0x1000, 0, f"/gone/lib{n}.so")
	for n in range(1, 40):
	    for offset in range(0x100, 0x180):
	        s.sample(1, 1, 0x10100, 0x10000 * (n + 1) + offset)
	s.save()
	EOF
	rows children_period --children -s dso <in.pipe | uniq >actual && lines_are actual 4992 128
'

test_expect_success 'pdhist and pdprint read inherited and restarted counters alike' '
	synthesize <<-\EOF &&
	s = Stream("group", "inherit", events=["cycles", "instructions"])
	for value in 100, 150, 30:
	    for tid in range(1000, 1009):
	        s.sample(1000, 1, 0x1000, tid=tid, counts=(value, value * (tid - 999)))
	s.save()
	EOF
	pdprint --format tsv <in.pipe >tsv && columns event,pid,period <tsv >expect &&
	rows event,pid,period --samples <in.pipe >actual && test_cmp expect actual &&
	rows event,period -s tgid <in.pipe >actual && lines_are actual "cycles | 1620" "instructions | 8100"
'

test_expect_success 'a sample whose chain comes later keeps the names of its own time' '
	program old early && program new late && synthesize <<-\EOF &&
	s, text, cookie = Stream("callchain"), 0xFFFF_FFFF_8100_0000, 43
	s.kernel(text, 128)
	s.execve(1, "before")
	early = s.load(1, "old", build_id=True)["early"] + 4
	s.sample(1, 9, text + 64)
	chain = pack("5Q", 4, CONTEXT[KERNEL], text + 64, CONTEXT_DEFERRED, cookie)
	s.records[-1] = record(SAMPLE, KERNEL, s.records[-1][HEADER_SIZE:SAMPLE_SIZE] + chain)
	s.execve(1, "after")
	s.sample(1, 1, s.load(1, "new", build_id=True)["late"] + 4)
	s._add(CALLCHAIN_DEFERRED, 0, pack("3Q", cookie, 1, early), 1, 1)
	s.save()
	EOF
	folded --kallsyms /dev/null <in.pipe >actual && lines_are actual "after;late 1" "before;early;[unknown] 9" &&
	rows comm --samples <in.pipe >actual && lines_are actual before after
'

test_expect_success 'a percentage in --time works on a pipe, and on a file that pd wrote' '
	synthesize <<-\EOF &&
	s = Stream()
	for n in range(101):
	    s.sample(1, n, 0x1000)
	    s.finish_round()
	s.save()
	EOF
	pdsort -i in.pipe -o written.data && rows samples,period --time 10%-20% -i written.data >actual &&
	lines_are actual "10 | 145" &&
	pdinject <in.pipe | rows samples,period --time 10%/2 >actual && lines_are actual "10 | 145"
'

test_done
