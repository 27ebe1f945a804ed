/* The tables in a Go binary: its names, lines, inlined calls and frames. */
#include <unistd.h>

#include "pdhist/go/pclntab.h"
#include "pdhist/symbol/resolver.h"
#include "t/fuzz/fuzz.h"

static void look_up(struct binary *b, uint64_t address)
{
	struct source_frame sources[INLINE_DEPTH_MAX];
	struct go_frame frame;

	for (size_t n = go_source(b, address, sources); n--;) {
		fuzz_touch_text(sources[n].file ? sources[n].file : "");
		fuzz_touch_text(sources[n].function ? sources[n].function : "");
	}
	if (go_frame_at(b, address, &frame))
		fuzz_touch_text(frame.function);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct binary *b = binary_new();
	int fd = fuzz_file(data, size);

	if (elf_file_open(&b->code, fd, "input"))
		go_symbols_add(b);
	binary_suspend(b);
	for (size_t n = 0; n < b->symtab.symbols.count && n < 64; n++) {
		look_up(b, b->symtab.symbols.items[n].start);
		look_up(b, b->symtab.symbols.items[n].end - 1);
	}
	resolver_unload(b);
	close(fd);
	return 0;
}
