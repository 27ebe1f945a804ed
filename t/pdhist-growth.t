#!/bin/sh
test_description='pdhist: many mappings, forks and files, and huge names'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

built_with libiberty && test_set_prereq IBERTY

test_expect_success 'forked spaces of thousands of overlapping mappings agree with a page table' '
	synthesize <<-\EOF &&
	import collections, random
	rng, s, spaces, counts = random.Random(1), Stream(), {1: {}}, collections.Counter()
	for step in range(30000):
	    pid, page = rng.choice(list(spaces)), rng.randrange(20000)
	    if step > 8000 and step % 2000 == 0:
	        s.fork(pid, step)
	        spaces[step] = dict(spaces[pid])
	    size = rng.randrange(1, 9000) if step % 1500 == 0 else rng.randrange(1, 4)
	    s.mmap(pid, page * PAGE, size * PAGE, 0, f"/gone/{step % 997}")
	    spaces[pid].update(dict.fromkeys(range(page, page + size), step % 997))
	    for page in page - 1, page + size, rng.randrange(20000):
	        pid = rng.choice(list(spaces))
	        s.sample(pid, step + 1, abs(page) * PAGE + rng.choice((0, PAGE - 1)))
	        counts[spaces[pid].get(abs(page), "[unknown]")] += step + 1
	Path("in.pipe").write_bytes(s.as_pipe())
	Path("expect").write_text("".join(sorted(f"{k} | {n}\n" for k, n in counts.items())))
	EOF
	rows dso,period --sort dso <in.pipe >rows && LC_ALL=C sort rows >actual && test_cmp expect actual
'

test_expect_success 'there may be more binaries than descriptors' '
	program app work -g && synthesize <<-\EOF &&
	s = Stream()
	work = s.load(1, "app")["work"]
	mapping = s.records.pop()
	for n in range(100):
	    os.link("app", f"{n:03}")
	    s.records.append(mapping.replace(b"/app\0", b"/%03d\0" % n).replace(
	        mapping[TRAILER_TIME_AT:][:8], pack("Q", s.time + 500)))
	    s.sample(1, 1, work + 4)
	s.save()
	EOF
	(ulimit -n 32 && rows dso,symbol,srcline --sort dso,symbol,srcline <in.pipe >actual 2>err) &&
	test "$(grep -c "^0.. | work | " actual)" = 100 && test_must_be_empty err &&
	if built_with libdw; then test "$(grep -c ":2$" actual)" = 100; fi
'

# shown PYTHON: print the name that pdhist gives to the symbol that the expression spells.
shown() {
	name=$("$PYTHON" -c "
doubling = ''.join(f'S0_IS{d}_S{d}_E' for d in '123456789ABCDEFGHIJKLMNOPQRSTUVWXY')
print($1)") && program app "$name" && hit app "$name" && rows symbol <in.pipe 2>err
}

test_expect_success IBERTY 'a long name is demangled' '
	shown "\"_ZN\" + \"9namespace\" * 400 + \"1fEv\"" >actual &&
	lines_are actual "$("$PYTHON" -c "print(\"namespace::\" * 400 + \"f\")")" && test_must_be_empty err
'

test_expect_success IBERTY 'a name that doubles at each level stays mangled, with a warning' '
	shown "\"_Z1fI1PIiiE\" + doubling + \"Evv\"" >actual &&
	lines_are actual "$name" && grep "too large to demangle" err
'

test_expect_success IBERTY 'a name that doubles inside a parameter pack stays mangled, with a warning' '
	shown "\"_Z1fIDp1PI1QIiiE\" + \"\".join(f\"S1_IS{d}_S{d}_E\" for d in \"23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ\") + \"EEvv\"" >actual &&
	lines_are actual "$name" && grep "too large to demangle" err
'

test_expect_success IBERTY 'a deeply nested name does not overflow the stack' '
	shown "\"_Z1fI\" + \"P\" * 60000 + \"iEvv\"" >actual && lines_are actual "$name"
'

test_done
