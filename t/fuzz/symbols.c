/* Whatever pdhist takes names from: an ELF file, kallsyms or a perf map. */
#include <stdlib.h>
#include <unistd.h>

#include "pdhist/cfi/interpreter.h"
#include "pdhist/elf/symbols.h"
#include "pdhist/kernel/kallsyms.h"
#include "pdhist/symbol/perf_map.h"
#include "pdhist/symbol/resolver.h"
#include "t/fuzz/fuzz.h"

static void look_up_all(struct symtab *tab)
{
	symtab_finish(tab);
	for (size_t n = 0; n < tab->symbols.count; n++) {
		uint64_t address = tab->symbols.items[n].end - n % 2;
		const struct symbol *found = symtab_find(tab, address);

		fuzz_touch_text(tab->symbols.items[n].name);
		if (found && (address < found->start || address >= found->end))
			abort();
	}
}

/* Follow it in a frame whose registers all point into its stack. */
static void recover(const struct rule_pool *rules, struct register_rule how)
{
	static const unsigned char stack[256];
	struct unwind_state s = { .dump = { .data = stack, .count = sizeof(stack) },
				  .word_size = 8 };
	uint64_t value;

	if (how.kind != RECOVER_EXPRESSION && how.kind != RECOVER_AT_EXPRESSION)
		return;
	if (how.offset < 0 || (size_t)how.offset + how.count > rules->operations.count)
		abort();
	for (unsigned n = 0; n < REGISTERS_MAX; n++)
		unwind_set_register(&s, n, 64 + n);
	if (how.count)
		expression_evaluate(&s, rules->operations.items + how.offset, how.count, 128,
				    &value);
}

static void try_rule(struct cfi_table *cfi, uint64_t address, unsigned nr_registers)
{
	struct rule_pool rules = { 0 };
	struct unwind_rule rule;

	if (cfi_find_rule(cfi, address, nr_registers, &rules, &rule)) {
		if (rule.link >= nr_registers || rule.first + rule.count > rules.registers.count)
			abort();
		recover(&rules, rule.cfa);
		for (size_t n = rule.first; n < rule.first + rule.count; n++) {
			if (rules.registers.items[n].target >= nr_registers)
				abort();
			recover(&rules, rules.registers.items[n]);
		}
	}
	free(rules.registers.items);
	free(rules.operations.items);
}

static void walk_entries(struct cfi_table *cfi)
{
	uint64_t address = 0;

	for (int n = 0; n < 1000; n++) {
		struct cfi_extent extent = cfi_find_extent(cfi, address);

		if (address < extent.first || address > extent.last)
			abort();
		try_rule(cfi, extent.first, REGISTERS_MAX);
		try_rule(cfi, extent.first + (extent.last - extent.first) / 2,
			 REGISTERS_MAX / 2 + 1);
		try_rule(cfi, extent.last, REGISTERS_MAX);
		if (!(address = extent.last + 1))
			return;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct binary *b = binary_new();
	struct kallsyms kallsyms = { 0 };

	b->map_fd = fuzz_file(data, size);
	if (elf_file_open(&b->code, b->map_fd, "input")) {
		binary_add_segments(b);
		elf_symbols_add(b, &b->code);
		elf_symbols_add_plt(b);
		pd_build_id_of_elf(b->map_fd);
		walk_entries(b->eh_frame = cfi_open_eh_frame(&b->code));
		walk_entries(b->debug_frame = cfi_open_debug_frame(&b->code));
	} else {
		lseek(b->map_fd, 0, SEEK_SET);
		text_file_read(&b->map_text, b->map_fd);
		perf_map_parse(&b->map_text, &b->symtab);
		lseek(b->map_fd, 0, SEEK_SET);
		text_file_read(&kallsyms.file, b->map_fd);
		kallsyms_parse(&kallsyms, "_text");
	}
	look_up_all(&b->symtab);
	look_up_all(&kallsyms.kernel);
	kallsyms_free(&kallsyms);
	resolver_unload(b);
	return 0;
}
