#!/bin/sh
test_description='pdprint without template arguments'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/terminal.sh
. "$TESTS/lib/terminal.sh"

# names <LINES: in.hist, whose functions have those names, by falling period.
names() {
	cat >names && synthesize <<-\EOF && pdhist --symfs . -s sym <in.pipe >in.hist
		s = Stream()
		s.mmap(7, 0x1000, 0x10000, 0x1000, "//anon", prot=7)
		names = Path("names").read_text().splitlines()
		os.mkdir("tmp")
		Path("tmp/perf-7.map").write_text("".join(f"{0x1000 + 16 * n:x} 10 {name}\n"
		                                          for n, name in enumerate(names)))
		for n in range(len(names)):
		    s.sample(7, 100 - n, 0x1000 + 16 * n)
		s.save()
	EOF
}

pairs() {
	cat <<-\EOF
		std::vector<int, std::allocator<int> >::push_back|std::vector<>::push_back
		a::Grid<int>::operator<|a::Grid<>::operator<
		a::Grid<int>::operator<< <char>|a::Grid<>::operator<< <>
		a::Grid<int>::operator()<char>|a::Grid<>::operator()<>
		a::Grid<int>::operator<=>|a::Grid<>::operator<=>
		a::Grid<int>::operator->|a::Grid<>::operator->
		b<(1>2), &c::operator> >::f[abi:cxx11]<int>|b<>::f[abi:cxx11]<>
		cooperator<int>|cooperator<>
		<shop::Cart<T> as core::From<fn() -> u8>>::from|<shop::Cart<> as core::From<>>::from
		core::ptr::drop_in_place::<shop::Map>|core::ptr::drop_in_place::<>
		core::slice::<impl [T]>::sort|core::slice::<impl [T]>::sort
		py::<module>:app.py|py::<module>:app.py
		void Cart.<init>()|void Cart.<init>()
		never<closed|never<closed
	EOF
}

test_expect_success '--short-names drops template arguments, and no other text in angle brackets' '
	pairs | cut -d "|" -f 1 | names && pairs | cut -d "|" -f 2 >expect &&
	pdprint --short-names --format tsv <in.hist | columns symbol >actual && test_cmp expect actual
'

test_expect_success 'instantiations add up only when that is asked for' '
	printf "%s\n" "f<int>" "f<char>" | names &&
	pdprint --short-names --format folded <in.hist >actual && lines_are actual "f<> 199" &&
	pdprint <in.hist | body >actual && lines_are actual "50.25% [.] f<int>" "49.75% [.] f<char>" &&
	pdprint --format flamegraph <in.hist >out &&
	grep "<title>f&lt;int&gt; (.*>f&lt;&gt;</text>" out &&
	test_expect_code 1 pdprint --short-names <in.pipe 2>err && grep "put pdhist before" err
'

command -v tmux >/dev/null && built_with libncursesw && test_set_prereq TERMINAL

test_expect_success TERMINAL 'a terminal shortens what does not fit, and the browser has it whole' '
	printf "%s\n" "Executor<$(seq -s , 50)>::dfs" "f<int>" | names &&
	begin "pdprint --no-pager -i in.hist; read line; pdprint --tui -i in.hist" &&
	sees "Executor<>::dfs" && sees "f<int>" && term send-keys Enter &&
	sees "? help" && grep "Executor<>::dfs" screen && term send-keys n && sees "49,50>::"
'

test_done
