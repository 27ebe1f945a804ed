#!/bin/sh
test_description='pdhist: vmlinux, modules and generated kernel code'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# kernel_and_module: vmlinux, my-net.ko, their kallsyms, and in.* with samples in both.
kernel_and_module() {
	functions _text schedule >kernel.c &&
	gcc -nostdlib -static -Wl,--build-id,-e,schedule -o vmlinux kernel.c &&
	functions probe send >module.c && gcc -c -o module.o module.c && ld -r --build-id -o my-net.ko module.o &&
	synthesize <<-\EOF
		from rich import *
		text, module, bpf = 0xFFFFFFFF9A000000, 0xFFFFFFFFC0100000, 0xFFFFFFFFC0900000
		linked = Image("vmlinux", 0)
		schedule, send = text + linked["schedule"] - linked["_text"], Image("my-net.ko", module)["send"]
		write_kallsyms("kallsyms", {"T _text": text, "T schedule": schedule, "t probe\t[my_net]": module,
		                            "t send\t[my_net]": send, "t other\t[other]": module + 0x9000})
		s = RichStream()
		s.kernel(module, 0x1000, os.path.abspath("my-net.ko"))
		s.kernel(text, 0x1000)
		s.list_build_id("[kernel.kallsyms]", build_id_of("vmlinux"), KERNEL)
		s.ksymbol(bpf, 64, "bpf_prog_1_filter")
		for period, address in (4, schedule), (3, send), (2, bpf + 8):
		    s.rich_sample(1, period, address)
		s.ksymbol(bpf, 64, "bpf_prog_1_filter", gone=True)
		s.rich_sample(1, 1, bpf + 8)
		s.save()
	EOF
}

all_named() {
	rows dso,symbol "$@" <in.pipe >actual &&
		lines_are actual '[kernel.kallsyms] | schedule' '[my_net] | send' \
			'bpf_prog_1_filter | bpf_prog_1_filter' '[unknown] | [unknown]'
}

test_expect_success 'kallsyms names the kernel and its modules, and KSYMBOL the rest' '
	given kernel_and_module &&
	all_named --kallsyms kallsyms
'

test_expect_success 'BPF programs that only kallsyms lists are named, but not from another boot' '
	synthesize <<-\EOF &&
	text, bpf = 0xFFFFFFFF81000000, 0xFFFFFFFFC0001000
	for name, slide in ("same", 0), ("other", 1 << 24):
	    write_kallsyms(name, {"T _text": text + slide, "t bpf_prog_2\t[bpf]": bpf + 0x400,
	                          "t bpf_prog_1\t[bpf]": bpf})
	s = Stream()
	s.kernel(text, 0x1000)
	for period, address in (3, bpf + 0x3FF), (2, bpf + 0x400), (1, bpf + 0x100000):
	    s.sample(1, period, address)
	s.save("bpf")
	EOF
	for key in symbol dso; do
		rows $key --sort $key --kallsyms same <bpf.pipe >actual &&
		lines_are actual bpf_prog_1 bpf_prog_2 "[unknown]" &&
		rows $key --sort $key --kallsyms other <bpf.pipe >actual && lines_are actual "[unknown]" ||
		return 1
	done
'

test_expect_success 'kallsyms may have a BOM, CRLF, blank lines and no last newline' '
	given kernel_and_module &&
	{ printf "\357\273\277" && sed "s/\$/\r\n\r/" kallsyms; } | head -c -4 >saved &&
	all_named --kallsyms saved 2>err && test_must_be_empty err
'

test_expect_success '-k and -m read the ELF files' '
	given kernel_and_module &&
	all_named -k vmlinux -m && rows symbol -k vmlinux <in.pipe >actual && ! grep send actual
'

test_expect_success 'an empty kallsyms gets a warning that says so' '
	given kernel_and_module && : >empty && pdhist --kallsyms empty <in.pipe >hist 2>err &&
	grep "empty: the file is empty" err
'

test_expect_success 'the cache may hold the kallsyms' '
	given kernel_and_module &&
	install -D kallsyms ".debug/.build-id/$(build_id vmlinux | sed "s|..|&/|")/kallsyms" && all_named
'

test_expect_success 'the vmlinux of another build gives no names' '
	given kernel_and_module &&
	functions _text innocent schedule | gcc -nostdlib -static -Wl,--build-id,-e,schedule -o other -x c - &&
	rows symbol -k other <in.pipe >actual 2>err && ! grep -e schedule -e innocent actual &&
	grep "other: its build-id" err
'

test_done
