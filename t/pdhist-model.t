#!/bin/sh
test_description='pdhist: threads, processes and mappings over time'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

programs() {
	program shell parse && program tool work && program plugin.so plugin -shared &&
	program wide.so "low middle high" -shared -falign-functions=4096
}

test_expect_success 'a child has its parent'\''s name and maps until it execs' '
	given programs && synthesize <<-\EOF &&
	s = Stream()
	s.execve(1, "shell")
	parse = s.load(1, "shell")["parse"]
	s.fork(1, 2)
	s.sample(2, 1, parse)
	s.execve(2, "tool")
	s.sample(2, 20, s.load(2, "tool")["work"])
	s.sample(1, 300, parse)
	s.exit(2)
	s.sample(2, 4000, Image("tool", PIE_BASE)["work"])
	s.fork(1, 3, misc=MISC_EXEC)
	s.sample(3, 7, parse)
	s.save()
	EOF
	rows comm,dso,symbol,period <in.pipe >actual &&
	cat >expect <<-\EOF &&
	tool | tool | work | 4020
	shell | shell | parse | 301
	shell | [unknown] | [unknown] | 7
	EOF
	test_cmp expect actual
'

test_expect_success 'pid is the thread, tgid the process, and a nameless thread is :TID' '
	given programs && synthesize <<-\EOF &&
	s = Stream()
	s.fork(10, 10, tid=11)
	s.cpu = 1
	s.sample(10, 5, s.load(10, "tool")["work"], tid=11)
	s.cpu = 0
	s.sample(0, 3, 0x1000)
	s.save()
	EOF
	rows comm,pid,tgid,cpu,dso --sort comm,pid,tgid,cpu,dso <in.pipe >actual &&
	printf "%s\n" ":11 | 11 | 10 | 1 | tool" "swapper | 0 | 0 | 0 | [unknown]" >expect &&
	test_cmp expect actual
'

test_expect_success 'a new mapping replaces only what it covers' '
	given programs && synthesize <<-\EOF &&
	s = Stream()
	wide = s.load(1, "wide.so", LIB_BASE)
	s.mmap(1, wide["middle"], PAGE, 0, "/no/such/patch.so")
	for period, name in (3, "low"), (2, "middle"), (1, "high"):
	    s.sample(1, period, wide[name] + 4)
	s.save()
	EOF
	rows dso,symbol <in.pipe >actual &&
	printf "%s\n" "wide.so | low" "patch.so | [unknown]" "wide.so | high" >expect &&
	test_cmp expect actual
'

test_expect_success 'a sample may come a round before the mapping that explains it' '
	given programs && synthesize <<-\EOF &&
	s = Stream()
	s.time = 5000000000
	s.sample(1, 9, Image("plugin.so", LIB_BASE)["plugin"])
	s.finish_round()
	s.cpu, s.time = 1, 4000000000
	s.load(1, "plugin.so", LIB_BASE)
	s.time = 6000000000
	s.mmap(1, LIB_BASE, 1 << 20, 0, "/later.so")
	s.finish_round()
	s.save()
	EOF
	rows symbol <in.pipe >actual && echo plugin >expect && test_cmp expect actual
'

test_expect_success 'a process outlives thousands of others, and its own main thread' '
	given programs && synthesize <<-\EOF &&
	s = Stream()
	s.execve(1, "tool")
	work = s.load(1, "tool")["work"]
	s.fork(1, 1, tid=2)
	s.exit(1)
	for pid in range(100, 20000):
	    s.fork(50, pid)
	    s.exit(pid)
	s.fork(1, 1, tid=3, ptid=2)
	s.sample(1, 1, work, tid=3)
	s.save()
	EOF
	rows comm,symbol <in.pipe >actual && echo "tool | work" >expect && test_cmp expect actual
'

test_expect_success 'more rows than the fast path holds at once lose nothing' '
	synthesize <<-\EOF &&
	s = Stream()
	for n in range(300000):
	    s.sample(1, 2, 0x1000, tid=1 + n % 280000)
	s.save()
	EOF
	rows samples,period --sort pid <in.pipe >rows &&
	sort rows | uniq -c | tr -s " " >actual &&
	printf "%s\n" " 260000 1 | 2" " 20000 2 | 4" >expect && test_cmp expect actual
'

test_expect_success 'events are counted apart, and a group by the rise in each counter' '
	synthesize <<-\EOF &&
	s = Stream("group", events=["cycles", "instructions"])
	for s.cpu, counts in (0, [100, 40]), (1, [10, 0]), (0, [300, 45]):
	    s.sample(1, 99, 0x1000, counts=counts)
	s.save()
	EOF
	rows event,samples,period <in.pipe >actual &&
	printf "%s\n" "cycles | 3 | 310" "instructions | 2 | 45" >expect && test_cmp expect actual
'

lossy() {
	synthesize <<-\EOF
		s = Stream()
		s.sample(1, 1, 0x1000)
		s.lost(300)
		s.lost_samples(21)
		s.save()
	EOF
}

test_expect_success 'lost records are counted in a warning, which -q silences' '
	given lossy &&
	pdhist <in.pipe >hist 2>err && grep " 321 .*lost" err &&
	pdhist -q <in.pipe >hist 2>err && test_must_be_empty err
'

test_expect_success 'an unknown key is misuse, and the valid ones are listed' '
	given lossy &&
	test_expect_code 2 pdhist --sort dos <in.pipe 2>err && grep "dos.*comm pid tgid dso" err
'

test_expect_success PERF,NATIVE 'perf accepts a histogram' '
	given lossy && pdhist -q <in.pipe >hist &&
	perf report --stdio -i - <hist >out 2>&1 && ! grep "failed to process" out
'

test_done
