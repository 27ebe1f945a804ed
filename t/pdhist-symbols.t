#!/bin/sh
test_description='pdhist: ELF symbols, kallsyms and demangling'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

for flags in -pie -no-pie -shared '-Wl,-Ttext-segment=0x7654000 -no-pie'; do
	test_expect_success "functions are named when linked with $flags" '
		program app "first second" $flags && hit app second first &&
		rows symbol <in.pipe >actual && printf "%s\n" second first >expect &&
		test_cmp expect actual
	'
done

test_expect_success 'a stripped function is not charged to its neighbour' '
	{ functions shown && functions hidden | sed -n "s/^int/__attribute__((used)) static &/p"; } |
		gcc -shared -fPIC -Wl,--build-id -o lib.so -x c - &&
	hit lib.so hidden shown && strip lib.so &&
	rows symbol <in.pipe >actual && printf "%s\n" "[unknown]" shown >expect &&
	test_cmp expect actual
'

# drop_sections FILE: as sstrip does.
drop_sections() {
	synthesize "$1" <<-\EOF
		import sys
		elf = bytearray(Path(sys.argv[1]).read_bytes())
		table, counts = (slice(40, 48), slice(60, 64)) if elf[4] == 2 else (slice(32, 36), slice(48, 52))
		del elf[int.from_bytes(elf[table], sys.byteorder):]
		elf[table], elf[counts] = bytes(len(elf[table])), bytes(4)
		Path(sys.argv[1]).write_bytes(elf)
	EOF
}

for style in gnu sysv; do
	test_expect_success "with no section headers, all that is exported has its name: $style hash" '
		names=$(seq -f "f%.0f" 40) &&
		{ functions $names && functions hidden | sed -n "s/^int/__attribute__((used)) static &/p"; } |
			gcc -shared -fPIC -Wl,--build-id,--hash-style=$style -o lib.so -x c - &&
		hit lib.so $names hidden && start=$(nm lib.so | sed -n "s/^0*\(.*\) t hidden/\1/p") &&
		drop_sections lib.so && pdhist <in.pipe >hist 2>err && test_must_be_empty err &&
		pdprint --format tsv --name-unknown <hist >tsv && columns symbol <tsv >actual &&
		lines_are actual $names lib.so+0x$start
	'
done

test_expect_success 'exported names survive section headers that are cut off, with a warning' '
	program lib.so hot -shared && hit lib.so hot && truncate -s -1000 lib.so &&
	rows symbol <in.pipe >actual 2>err && lines_are actual hot && grep "damaged: .* only the names" err
'

test_expect_success 'a rebuilt binary gives no names, and one warning' '
	program app "hot cold" && hit app hot cold && program app "innocent hot cold" &&
	rows symbol <in.pipe >actual 2>err && echo "[unknown]" >expect && test_cmp expect actual &&
	test "$(grep -c "app: .*build-id" err)" = 1
'

cpp=_ZNK3geo5Shape4areaEv rust=_ZN4shop4cart5total17h0123456789abcdefE v0=_RNvNtCs1234_4shop4cart3sum
mangled() {
	program app "$cpp $rust $v0" && hit app $cpp $rust $v0 && rows symbol <in.pipe >demangled
}
built_with libiberty && test_set_prereq DEMANGLER

test_expect_success DEMANGLER 'C++ and Rust names lose their parameters and hashes' '
	given mangled &&
	printf "%s\n" geo::Shape::area shop::cart::total shop::cart::sum >expect &&
	test_cmp expect demangled
'

test_expect_success '--no-demangle leaves C++ and Rust names mangled' '
	given mangled &&
	rows symbol --no-demangle <in.pipe >actual && printf "%s\n" $cpp $rust $v0 >expect &&
	test_cmp expect actual
'

ocaml() {
	set -- camlShop__price_271 camlDune__exe__Main.run_9 "camlShop__\$3e\$3E\$3d_12" \
		"camlShop___a\$2_\$00_1" caml_alloc
	printf '.globl "%s"\n' "$@" >lib.s && printf '"%s": .skip 16\n' "$@" >>lib.s &&
		gcc -shared -nostdlib -Wl,--build-id -o lib.so lib.s && hit lib.so "$@" &&
		printf '%s\n' "$@" >raw
}

test_expect_success 'OCaml names get their dots and operators back' '
	given ocaml && rows symbol <in.pipe >actual &&
	lines_are actual Shop.price_271 Dune.exe.Main.run_9 "Shop.>>=_12" "Shop._a\$2_\$00_1" caml_alloc &&
	rows symbol --no-demangle <in.pipe >actual && test_cmp raw actual
'

# other_boots: in.* has kernel samples; moved and hidden are kallsyms.
other_boots() {
	synthesize <<-\EOF
		names = ["T _text", "T schedule", "t copy_page", "T _etext"]
		write_kallsyms("moved", {name: 0xFFFFFFFF81000000 + 0x1000 * n for n, name in enumerate(names)})
		write_kallsyms("hidden", {name: 0 for name in names})
		text = 0xFFFFFFFF9A000000
		s = Stream()
		s.kernel(text, 0x3000)
		s.sample(1, 2, text + 0x1FFF)
		s.sample(1, 1, text + 0x2000)
		s.save()
	EOF
}

test_expect_success 'kallsyms from another boot are relocated' '
	given other_boots &&
	rows symbol --kallsyms moved <in.pipe >actual &&
	printf "%s\n" schedule copy_page >expect && test_cmp expect actual
'

test_expect_success 'hidden addresses, or another kernel, give no names and say why' '
	given other_boots &&
	echo "[unknown]" >expect &&
	rows symbol --kallsyms hidden <in.pipe >actual 2>err && test_cmp expect actual &&
	grep kptr_restrict err &&
	rows symbol <in.pipe >actual 2>err && test_cmp expect actual && grep -e "is not the recorded one" -e "kallsyms hides its addresses" err
'

test_done
