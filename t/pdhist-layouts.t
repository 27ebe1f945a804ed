#!/bin/sh
test_description='pdhist: debug information that is shared, split or compressed'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if ! built_with libdw; then
	skip_all='pd was built without libdw'
	test_done
fi
built_with libdebuginfod && test_set_prereq DEBUGINFOD
command -v dwz >/dev/null && test_set_prereq DWZ
command -v clang >/dev/null && command -v llvm-dwp >/dev/null && test_set_prereq LLVM
objcopy --help | grep -q zstd && test_set_prereq ZSTD

# Two units, so that the second has bases other than 0.  The loop gives inlined code range lists.
sources() {
	cat >inner.h <<-\EOF &&
		extern volatile int sink;
		static inline __attribute__((always_inline)) int innermost_of_all(int n)
		{
			if (__builtin_expect(sink > n, 0))
				sink = sink * n / (sink + 3);
			return sink + n;
		}
		static inline __attribute__((always_inline)) int in_the_middle(int n)
		{
			int sum = 0;
			for (int i = 0; i < n; i++)
				sum += innermost_of_all(i) * n;
			return sum;
		}
	EOF
	echo '#include "inner.h"
		volatile int sink; int second(int);
		int first(int n) { return in_the_middle(n) + 1; }
		int main(int n, char **v) { return first(n) + second(n); }' >a.c &&
		echo '#include "inner.h"
		int second(int n) { return in_the_middle(n * 2) + in_the_middle(sink); }' >b.c
}

# build COMPILER FLAG...: app, and in.pipe with a sample at each byte of its two functions.
build() {
	"$@" -O2 -g -w -c a.c b.c && "$1" -Wl,--build-id -o app a.o b.o && sample_all
}

sample_all() {
	synthesize <<-\EOF
		s = Stream("callchain")
		s.execve(1, "app")
		image = s.load(1, "app", build_id=True)
		callers = image["main"] + 1, image["_start"] + 1
		for line in subprocess.check_output(["nm", "-S", "app"], text=True).splitlines():
		    if line.endswith((" first", " second")):
		        start = image[line.split()[3]]
		        for offset in range(int(line.split()[1], 16)):
		            s.sample(1, 1, start + offset, *callers)
		s.save()
	EOF
}

stacks() {
	mkdir -p elsewhere && (cd elsewhere && folded --inline "$@" <../in.pipe) >actual 2>err
}

# plain COMPILER FLAG...: expect, from a build with the ordinary layout.
plain() {
	sources && build "$@" && stacks && mv actual expect &&
		grep "second;in_the_middle;innermost_of_all" expect
}

same() {
	stacks "$@" && test_cmp expect actual && test_must_be_empty err
}

warns() {
	stacks && test "$(wc -l <err)" = 1 && grep -e "$1" err && grep ";second" actual
}

shared() {
	plain gcc && cp app sibling && dwz -m common.debug "$@" app sibling
}

test_expect_success DWZ 'dwz: a relative link, in the form of GNU or of DWARF 5' '
	shared && same && shared -5 && same
'
test_expect_success DWZ 'dwz: a link counts from where the debug file really is' '
	shared && id=$(build_id app) && links=root/usr/lib/debug/.build-id/$(echo "$id" | cut -c -2) &&
	mkdir -p "$links" "root$PWD" store && objcopy --only-keep-debug app store/app.debug &&
	mv common.debug store && strip -o "root$PWD/app" app &&
	ln -s "$PWD/store/app.debug" "$links/${id#??}.debug" && same --symfs "$PWD/root"
'
test_expect_success DWZ 'dwz: the file is found by build-id; one of another build costs a warning' '
	shared && id=$(build_id common.debug) && install -D app "root$PWD/app" &&
	install -D common.debug "root/usr/lib/debug/.build-id/$(echo "$id" | sed "s|..|&/|").debug" &&
	cp sibling common.debug && same --symfs "$PWD/root" && warns "dwz file common.debug, with id $id"
'
test_expect_success DWZ,DEBUGINFOD 'dwz: debuginfod supplies the debug file and the shared one' '
	shared && install -D common.debug "www/buildid/$(build_id common.debug)/debuginfo" &&
	install -D app "www/buildid/$(build_id app)/debuginfo" && rm common.debug && strip app &&
	serve_debug_files www && same
'
for version in 4 5; do
	test_expect_success ".dwo files of DWARF $version, at a relative path" '
		plain gcc -gdwarf-$version &&
		build gcc -gdwarf-$version -gsplit-dwarf -fdebug-types-section -fdebug-prefix-map="$PWD"=. &&
		same && mkdir -p "root$PWD" && mv app ./*.dwo "root$PWD" && same --symfs "$PWD/root"
	'
	test_expect_success LLVM "a .dwp file of DWARF $version" '
		plain clang -gdwarf-$version && build clang -gdwarf-$version -gsplit-dwarf && same &&
		llvm-dwp -e app -o app.dwp && rm ./*.dwo && same
	'
done
test_expect_success '.dwo files are found in the folder of the build, or above the binary' '
	plain gcc && build gcc -gsplit-dwarf && mkdir bin && mv app bin && cp expect bin &&
	(cd bin && sample_all && same) &&
	build gcc -gsplit-dwarf -fdebug-prefix-map="$PWD"=/gone && mv app bin && cd bin && sample_all && same
'
test_expect_success '.dwo files that are missing, stale or FIFOs cost one warning' '
	sources && build gcc -gsplit-dwarf && cp b.dwo a.dwo && warns "a.dwo is damaged or of another build" &&
	rm ./*.dwo && warns "dwo is not found.*app.dwp" && mkfifo a.dwo b.dwo && warns "dwo is not found"
'
test_expect_success LLVM 'a .dwp file of another build costs one warning' '
	sources && build clang -gsplit-dwarf && llvm-dwp -e app -o app.dwp &&
	sed -i s/in_the_middle/between/g inner.h a.c b.c && build clang -gsplit-dwarf && rm ./*.dwo &&
	warns "the .dwp file is damaged or of another build"
'
test_expect_success ZSTD 'sections may be compressed with zstd, or with zlib in either form' '
	plain gcc && mv app full &&
	for how in zstd zlib-gabi zlib-gnu; do
		objcopy --compress-debug-sections=$how full app && same || return 1
	done
'

# pack SECTION...: compress those of app's with zstd; objcopy does only some.  Adds $EXTRA to sizes.
pack() {
	synthesize "$@" <<-\EOF
		import struct, sys
		SHOFF_AT, SHNUM_AT, COMPRESSED, ZSTD = 40, 60, 0x800, 2
		shdr = struct.Struct("=IIQQQQIIQQ")
		elf = bytearray(Path("app").read_bytes())
		table, = struct.unpack_from("=Q", elf, SHOFF_AT)
		count, names = struct.unpack_from("=HH", elf, SHNUM_AT)
		names_at = shdr.unpack_from(elf, table + names * shdr.size)[4]
		packed = 0
		for at in range(table, table + count * shdr.size, shdr.size):
		    name, kind, flags, address, offset, size, link, info, align, entry = shdr.unpack_from(elf, at)
		    if elf[names_at + name:].split(b"\0")[0].decode() in sys.argv[1:]:
		        data = struct.pack("=IIQQ", ZSTD, 0, size + int(os.environ.get("EXTRA", 0)), align)
		        data += subprocess.check_output(["zstd", "-c"], input=elf[offset:offset + size])
		        elf += bytes(-len(elf) % 8)
		        shdr.pack_into(elf, at, name, kind, flags | COMPRESSED, address, len(elf), len(data), link, info, 8, entry)
		        elf += data
		        packed += 1
		assert packed == len(sys.argv[1:])
		Path("app").write_bytes(elf)
	EOF
}
[ "$(getconf LONG_BIT)" = 64 ] && test_set_prereq WIDE

test_expect_success WIDE 'symbol tables may be compressed' '
	plain gcc && pack .symtab .strtab && same
'
test_expect_success WIDE 'a compressed section that lies about its size costs one warning' '
	plain gcc && cp app full &&
	for EXTRA in -1 1 1000000000000; do
		export EXTRA && cp full app && pack .debug_info && warns "debug_info is damaged" || return 1
	done
'
test_expect_success X86_64,SAMPLING 'a compressed .debug_frame gives callers' '
	echo "void hot(void) { for (volatile int i = 0; i < 100000000; i++); } int main(void) { hot(); }" |
	gcc -g -fomit-frame-pointer -fno-asynchronous-unwind-tables -o app -x c - && pack .debug_frame &&
	pdrecord -e cpu-clock:u --call-graph dwarf -- ./app >in.pipe && stacks && grep ";main;hot " actual
'
test_done
