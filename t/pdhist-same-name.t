#!/bin/sh
test_description='functions that share a name'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# profile NAME [FLAG...]: build app with two overloads and three statics, and write NAME.hist.
profile() (
	name=$1
	shift
	mkdir -p other && functions run | sed 's/^int/__attribute__((used)) static int/' | tee b.c other/c.c >c.c &&
		functions compute | sed 's/(void)/(int)/p; s/(int)/(double)/' >a.cc && functions main | sed 1d >>a.cc &&
		gcc "$@" -o app a.cc b.c c.c other/c.c && synthesize <<-\EOF && pdhist -s dso,symbol,addr <in.pipe >"$name.hist"
			s = Stream()
			app = s.load(100, "app", build_id=bool(build_id_of("app")))
			s.sample(100, 1, app["_Z7computei"] + 8)
			s.sample(100, 2, app["_Z7computed"] + 8)
			s.sample(100, 3, app["main"] + 8)
			runs = sorted(re.findall(r"^(\w+) t run$", output_of("nm", "app"), re.M))
			for period, at in zip((10, 20, 40), runs):
			    s.sample(100, period, app.bias + int(at, 16) + 8)
			s.save()
		EOF
)

built_with libiberty && test_set_prereq DEMANGLE

test_expect_success DEMANGLE 'functions of one name have separate rows, with bare names for scripts' '
	given profile one && rows symbol,period -s symbol <one.hist >actual &&
	lines_are actual "run | 40" "run | 20" "run | 10" "main | 3" "compute | 2" "compute | 1" &&
	folded -s symbol <one.hist >actual && lines_are actual "compute 3" "main 3" "run 70"
'

test_expect_success DEMANGLE 'a table tells them apart by parameters, then file, then address' '
	given profile one && pdhist -s symbol <one.hist >hist && pdprint <hist >table &&
	body table | sed "s/.*\[\.\] //; s/@0x[0-9a-f]*/@/" >actual &&
	lines_are actual "run [c.c] @" "run [c.c] @" "run [b.c]" main "compute(double)" "compute(int)" &&
	pdprint --format flamegraph <hist >svg && grep -F "compute(double)" svg
'

test_expect_success DEMANGLE '--annotate takes them all by name, or one as the table shows it' '
	given profile one && pdprint --annotate compute <one.hist >out && test "$(grep -c "^# compute(" out)" = 2 &&
	pdprint --annotate "compute(int)" <one.hist >out && test "$(grep -c "^# compute(" out)" = 1
'

test_expect_success DEMANGLE 'different builds add up, and compare, by name' '
	profile one && profile two -falign-functions=256 -O1 &&
	rows symbol,period -s symbol -i one.hist -i two.hist >actual &&
	lines_are actual "run | 120" "run | 20" "main | 6" "compute | 4" "compute | 2" &&
	pdhist -s symbol <two.hist >hist && pdprint --diff one.hist --format tsv <hist >tsv &&
	columns symbol,change <tsv >actual && lines_are actual "compute | 0.00" "main | 0.00" "run | 0.00"
'

test_expect_success DEMANGLE 'different builds add up by name when they have no build-id' '
	profile one -Wl,--build-id=none && profile two -falign-functions=256 -O1 -Wl,--build-id=none &&
	rows symbol,period -s symbol -S main,compute -i one.hist -i two.hist >actual &&
	lines_are actual "main | 6" "compute | 4" "compute | 2"
'

test_done
