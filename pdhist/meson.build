counting = files(
  'options.c',
  'base/jobs.c', 'base/resource_errors.c', 'base/text_file.c',
  'cfi/expression.c', 'cfi/interpreter.c', 'cfi/table.c',
  'count/advice.c', 'count/aggregator.c', 'count/deferred_callchain.c', 'count/events.c',
  'count/fast_path.c', 'count/imputed_stacks.c', 'count/intervals.c', 'count/off_cpu.c',
  'count/pending_rows.c', 'count/plan.c', 'count/row_keys.c', 'count/wakers.c',
  'demangle/display_name.c',
  'elf/binary.c', 'elf/decompress.c', 'elf/dynamic.c', 'elf/file.c', 'elf/lazy_section.c',
  'elf/plt.c', 'elf/section.c', 'elf/symbols.c', 'elf/symtab.c',
  'formats/byte_stream.c', 'formats/folded.c', 'formats/formats.c', 'formats/perf_script.c',
  'formats/pprof.c', 'formats/profile.c',
  'frame/callchain.c', 'frame/errno_names.c', 'frame/fields.c', 'frame/mem_access.c', 'frame/merge_stacks.c',
  'frame/pinned.c', 'frame/placeholders.c', 'frame/symbolizer.c',
  'go/moduledata.c', 'go/pclntab.c',
  'input/recording.c', 'input/signals.c',
  'kernel/kallsyms.c', 'kernel/kernel.c', 'kernel/live_kallsyms.c',
  'listing/maps.c', 'listing/tasks.c',
  'locate/locate.c',
  'merge/import.c', 'merge/merge.c', 'merge/report.c', 'merge/time_slices.c',
  'model/address_space.c', 'model/copied_code.c', 'model/deep_stack.c', 'model/dsos.c',
  'model/machine.c', 'model/process_tree.c', 'model/runtime_frames.c', 'model/threads.c',
  'query/date_range.c', 'query/filter.c', 'query/keys.c', 'query/name_filter.c',
  'query/range_filter.c', 'query/row_filter.c', 'query/stack_filter.c',
  'symbol/perf_map.c', 'symbol/resolver.c', 'symbol/simpleperf.c',
  'unwind/arch.c', 'unwind/code_analysis.c', 'unwind/fp_search.c', 'unwind/go_frames.c',
  'unwind/outermost.c', 'unwind/quick_unwinder.c', 'unwind/unwinder.c', 'unwind/x86_decode.c',
  json_c.found() ? 'formats/cpuprofile_json.c' : 'formats/cpuprofile_none.c',
  libisal.found() ? 'elf/inflater_isal.c' : 'elf/inflater_zlib.c',
  libiberty.found() ? 'demangle/iberty.c' : 'demangle/none.c',
  libtraceevent.found() ? 'frame/tracepoint_tep.c' : 'frame/tracepoint_none.c',
  liblzma.found() ? 'elf/xz_lzma.c' : 'elf/xz_none.c',
  libdebuginfod.found() ? 'locate/debuginfod.c' : 'locate/debuginfod_none.c',
  libdw.found() ? ['dwarf/aranges.c', 'dwarf/dwo.c', 'dwarf/dwp.c', 'dwarf/dwz.c', 'dwarf/info.c',
                   'dwarf/lazy_load.c', 'dwarf/lines.c', 'dwarf/sections.c']
                : 'dwarf/none.c',
)
pdhist_libraries = [
  common, libelf, libelf_zlib, libzstd, libiberty, liblzma, libdw, libisal,
  libtraceevent, json_c,
  libdebuginfod.partial_dependency(compile_args: true, includes: true), # loaded on demand
  cc.find_library('dl', required: false), dependency('threads'),
]
if static
  allocator = declare_dependency(sources: 'base/allocator_static.c',
                                 link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc')
else # A sanitizer replaces malloc(3) itself.
  allocator = declare_dependency(sources: get_option('b_sanitize') == 'none' ? 'base/allocator.c' : [])
endif
pdhist = executable('pdhist', 'main.c', counting, dependencies: [pdhist_libraries, allocator],
                    install: true)
