#!/bin/sh
test_description='the programs of -Dstatic=true run in a root that has nothing else'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

if readelf -l "$(command -v pdrecord)" | grep -q INTERP || ! unshare -m chroot / true 2>/dev/null; then
	skip_all='it takes a static build in PD_BUILD, and root'
	test_done
fi

empty_root() {
	mkdir -p root/proc root/sys && echo 'KEPT void work(void) { BURN(300); } int main(void) { work(); }' |
		build root/app -static &&
		for stage in "$PD_BUILD"/pd*/; do cp "$stage$(basename "$stage")" root || return; done
}

# inside PROGRAM ARG...: run it there, with only the kernel's own file systems.
inside() {
	unshare -m sh -c 'mount --rbind /proc root/proc && mount --rbind /sys root/sys &&
		exec env -i "$(command -v chroot)" root "$@"' - "$@"
}

test_expect_success 'all six work together' '
	given empty_root && inside /pdrecord -e cycles -- /app >recorded &&
	inside /pdauxdecode <recorded | inside /pdinject -b | inside /pdsort |
		inside /pdhist --sort dso | inside /pdprint >report &&
	grep "^ *\(9[0-9]\|100\)\.[0-9]*%  app$" report
'
test_expect_success 'with no /proc a command is still recorded, and the rest says what is missing' '
	given empty_root && chroot root /pdrecord -e cpu-clock -- /app >recorded 2>err &&
	grep "/proc is not mounted" err && test "$(count_of SAMPLE <recorded)" -gt 0 &&
	test_expect_code 1 chroot root /pdrecord --python -- /app >recorded 2>err && grep "/proc is not mounted" err
'
test_expect_success 'what is named there is reported elsewhere, with no binaries' '
	given empty_root && inside /pdrecord --call-graph dwarf -- /app | inside /pdhist --detail -z >out.hist &&
	rm -r root && pdprint --format folded -i out.hist >stacks && is_about ";main;work" 300 20
'
test_expect_success 'a user is found with no NSS, and UTF-16 is read with no module of iconv' '
	given empty_root && mkdir root/etc && echo "worker:x:54321:54321::/:" >root/etc/passwd &&
	test_expect_code 1 inside /pdrecord -u other -o /out.data 2>err && grep "no such user" err &&
	{ setpriv --reuid 54321 sleep 60 & } && pid=$! && test_when_finished "kill $pid" &&
	await grep -q sleep /proc/$pid/comm && inside /pdrecord -u worker --duration 10ms >recorded &&
	pdprint -D <recorded | grep "COMM.*pid=$pid .*sleep" &&
	echo "größe𐐀;leaf 7" | iconv -f UTF-8 -t UTF-16 | inside /pdhist | inside /pdprint --format folded >actual &&
	lines_are actual "größe𐐀;leaf 7"
'

test_done
