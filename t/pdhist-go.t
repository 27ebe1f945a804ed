#!/bin/sh
test_description='pdhist: names, lines and stacks of Go programs'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if ! go version >/dev/null 2>&1; then
	skip_all='go is not installed'
	test_done
fi
built_with libdw && test_set_prereq LIBDW
export GOCACHE="$SHARNESS_TRASH_DIRECTORY/go-cache" GOFLAGS=-buildvcs=false GO111MODULE=off CC=gcc

# ledger [FLAG...]: full, the same stripped as app, and in.* with a sample in an inlined call.
ledger() {
	cat >main.go <<-\EOF &&
		package main
		var sum int
		func store(n int) { sum = n }
		func square(n int) { store(n * n) }
		//go:noinline
		func add(n int) { square(n) }
		func main() { add(3) }
	EOF
		go build -o full -gcflags=-S "$@" main.go 2>listing && strip -o app full &&
		synthesize <<-\EOF
			s = Stream("callchain")
			s.execve(1, "app")
			app = s.load(1, "full", name=os.path.abspath("app"))
			store = re.search(r"add STEXT.*?(\d+) \([^()]*main.go:3\)", Path("listing").read_text(), re.S)[1]
			s.sample(1, 5, app["main.add"] + int(store), app["main.main"] + 1)
			s.save()
		EOF
}

is_named() {
	folded --inline <in.pipe >actual 2>err && test_must_be_empty err &&
		lines_are actual "app;main.main;main.add;main.square;main.store 5" &&
		rows symbol,srcline --sort symbol,srcline <in.pipe >actual &&
		lines_are actual "main.add | main.go:3"
}

test_expect_success 'a stripped program has names, lines and inlined frames' '
	given ledger && is_named
'

test_expect_success 'a position-independent program has names, lines and inlined frames' '
	ledger -buildmode=pie && is_named
'

for linker in bfd lld; do
	test_expect_success "a program that $linker has linked with C has names, lines and inlined frames" '
		export CGO_ENABLED=1 &&
		ledger -buildmode=pie -ldflags="-linkmode=external -extldflags=-fuse-ld=$linker" &&
		is_named
	'
done

test_expect_success X86_64 'a 32-bit program has names, lines and inlined frames' '
	export GOARCH=386 && ledger && is_named
'

test_expect_success LIBDW 'a program with symbols but no DWARF gets lines and inlined frames' '
	ledger -ldflags=-w && cp full app && is_named
'

test_expect_success 'a program with symbols keeps their names' '
	given ledger && objcopy --redefine-sym main.add=renamed full other && hit other renamed &&
	rows symbol --sort symbol <in.pipe >actual && lines_are actual renamed
'

# damage OFFSET: spoil a word of app's tables, whose header has the offset of their index.
damage() {
	synthesize "$1" <<-\EOF
		import sys
		data = bytearray(Path("app").read_bytes())
		header = int(re.search(r"\.gopclntab +\w+ +\w+ (\w+)", output_of("readelf", "-SW", "app"))[1], 16)
		INDEX_OFFSET_AT = 64
		index = header + struct.unpack_from("=Q", data, header + INDEX_OFFSET_AT)[0]
		first_description = index + 4
		struct.pack_into("=I", data, eval(sys.argv[1]), 0x7FFFFFFF)
		Path("app").write_bytes(data)
	EOF
}

test_expect_success X86_64 'a damaged function costs one warning, and no other names' '
	ledger && damage first_description && folded <in.pipe >actual 2>err &&
	lines_are actual "app;main.main;main.add 5" &&
	test "$(grep -c "app: byte [0-9]*: its Go tables are damaged" err)" = 1
'

test_expect_success X86_64 'tables of an unknown version give no names, and say so' '
	ledger && damage header && folded <in.pipe >actual 2>err && ! grep main.add actual &&
	grep "not those of Go 1.18 or later" err
'

# crossing: a stripped app, and NAME.pipe for each sample that it has saved.
crossing() {
	cp "$FIXTURES"/go/* . && CGO_ENABLED=1 go build -o full . && strip -o app full &&
		./app && synthesize <<-\EOF
			for name, source in ("plain", "plain"), ("back", "back"), ("c", "c"), ("chain", "c"):
			    s = Stream("stack")
			    s.execve(1, "app")
			    s.replay(1, 5, source)
			    if name == "chain":  # in place of the empty one
			        chain = pack("Q", CONTEXT[USER]) + Path("c.chain").read_bytes()
			        body = s.records.pop()[HEADER_SIZE:]
			        at = SAMPLE_SIZE - HEADER_SIZE
			        body = body[:at] + pack("Q", len(chain) // 8) + chain + body[at + 8:]
			        s.records.append(record(SAMPLE, USER, body))
			    s.save(name)
		EOF
}

# go_frames <STREAM: the functions of package main and the stack's ends, with warnings in err.
go_frames() {
	folded 2>err >stack && tr '; ' '\n' <stack | sed 's/\.abi0$//' |
		grep -E '^(main\.[a-z]+|runtime\.(goexit|asmcgocall)|\[cut\])$' | paste -sd ' '
}

test_expect_success X86_64 'a dump of stripped Go is unwound to its end, and is not cut' '
	given crossing && go_frames <plain.pipe >actual && test_must_be_empty err &&
	lines_are actual "runtime.goexit main.main main.plain"
'

test_expect_success X86_64 'a callback from C leads to the Go that called the C' '
	given crossing && go_frames <back.pipe >actual && test_must_be_empty err &&
	lines_are actual "runtime.goexit main.main main.cross main.back"
'

test_expect_success X86_64 "from C, the kernel's chain leads on to the goroutine" '
	given crossing && go_frames <chain.pipe >actual && ! grep goroutine err &&
	lines_are actual "runtime.goexit main.main main.cross runtime.asmcgocall"
'

test_expect_success X86_64 'with no kernel chain the stack ends at the stack switch, and a warning gives the cure' '
	given crossing && go_frames <c.pipe >actual && lines_are actual runtime.asmcgocall &&
	grep "goroutine.*--call-graph fp" err && ! grep "cut short" err
'

test_done
