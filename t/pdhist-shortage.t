#!/bin/sh
test_description='short of memory or descriptors, pdhist gives the same names or says what it lacked'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# A sanitizer has an allocator of its own, and needs terabytes of addresses.
grep -q fsanitize "$PD_BUILD/build.ninja" || test_set_prereq PLAIN

# sampled: in.pipe, compressed, has a sample in each of: a program with a separate, packed debug
# file; a library with MiniDebugInfo; one with no sections; and one that is only in the cache.
sampled() {
	program full _ZN4shop5priceEv -g && objcopy --only-keep-debug --compress-debug-sections full app.debug &&
		objcopy --strip-all --add-gnu-debuglink=app.debug full app &&
		functions hidden | sed 's/^int/__attribute__((used)) static &/' |
		gcc -shared -fPIC -Wl,--build-id -o whole.so -x c - && xz <whole.so >mini.xz &&
		objcopy --strip-all --add-section .gnu_debugdata=mini.xz whole.so mini.so &&
		program cached.so kept -shared && program cut.so exported -shared &&
		install -D cached.so ".debug/.build-id/$(build_id cached.so | sed 's|..|&/|')/elf" &&
		synthesize <<-\EOF && truncate -s -1000 cut.so
			s = Stream()
			for n, (path, name, symbol) in enumerate([
			        ("full", "app", "_ZN4shop5priceEv"), ("whole.so", "mini.so", "hidden"),
			        ("cut.so", "cut.so", "exported"), ("cached.so", "gone.so", "kept")]):
			    image = s.load(1, path, LIB_BASE + (n << 24), os.path.abspath(name), build_id=True)
			    s.sample(1, 9 - n, image[symbol] + 4)
			s.compress(4096)
			s.save()
		EOF
}

count='pdhist -i in.pipe -s symbol,srcline'

in_plenty() {
	given sampled && $count >expect 2>expect.err && pdprint --format tsv <expect >names &&
		grep exported names && grep kept names
}

# is_honest STATUS CAUSE: the run that wrote out and err is as in plenty, or failed for that cause.
is_honest() {
	case $1 in
	0) cmp expect out && cmp expect.err err ;;
	1) tail -n 1 err | grep -qi "$2" && ! sed '$d' err | grep -vxFf expect.err ;;
	*) false ;;
	esac || { echo "status $1" && cat err && false; }
}

test_expect_success NATIVE,PLAIN 'whichever allocation fails, the output is the same or the error names memory' '
	in_plenty && gcc -shared -fPIC -o no_memory.so "$TESTS/lib/no_memory.c" && n=0 && : >failed &&
	while rm failed 2>/dev/null; do
		n=$((n + 1)) && NO_MEMORY_AT=$n LD_PRELOAD=./no_memory.so $count >out 2>err
		is_honest $? memory || { echo "allocation $n" && return 1; }
	done && test $n -gt 100
'

test_expect_success NATIVE,PLAIN 'with few descriptors, the output is the same or the error names them' '
	in_plenty && for limit in 4 5 6 7 8 9 10 12 16; do
		sh -c "ulimit -n $limit && exec $count" >out 2>err 3>&- 4>&- 5>&- 6>&- 7>&-
		is_honest $? "too many open files" || return 1
	done && cmp expect out
'

test_expect_success NATIVE,PLAIN 'with little address space, the output is the same or the error names memory' '
	in_plenty && for limit in $(seq 8000 100 16000) $(seq 20000 200 30000) 1000000; do
		sh -c "ulimit -c 0 && ulimit -v $limit && exec $count" >out 2>err
		status=$? && { test $status = 127 || is_honest $status memory; } || return 1
	done && cmp expect out
'

test_expect_success NATIVE,PLAIN 'a small stack is enough for the demangler' '
	in_plenty && sh -c "ulimit -s 200 && exec $count" >out 2>err && cmp expect out
'

test_done
