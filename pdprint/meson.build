sources = files(
  'main.c', 'options.c',
  'annotate/annotation.c', 'annotate/binary.c', 'annotate/functions.c', 'annotate/print.c',
  'base/radix.c', 'base/terminal.c', 'base/text.c', 'base/tree.c',
  'diff/comparison.c', 'diff/estimate.c', 'diff/gates.c', 'diff/print.c', 'diff/runs.c',
  'dump/dump.c', 'dump/record_fields.c', 'dump/sample.c',
  'format/fields.c', 'format/folded.c', 'format/json.c', 'format/pprof.c', 'format/tsv_csv.c',
  'header/attr.c', 'header/features.c', 'header/header.c',
  'listing/counters.c', 'listing/ratios.c', 'listing/raw_samples.c', 'listing/stats.c',
  'model/callgraph.c', 'model/duplicate_names.c', 'model/events.c', 'model/keys.c',
  'model/latency.c', 'model/names.c', 'model/ranking.c', 'model/runtimes.c', 'model/short_names.c',
  'model/stack_tree.c', 'model/stripped.c',
  'output/prepare.c', 'output/printer.c',
  'picture/detail.c', 'picture/flame.c', 'picture/growth.c', 'picture/html.c', 'picture/labels.c',
  'picture/markup.c', 'picture/packed_rows.c', 'picture/runtime_only.c', 'picture/source.c',
  'picture/svg.c',
  'table/call_graph.c', 'table/columns.c', 'table/latency_bars.c', 'table/perf_script.c',
  'table/table.c', 'table/thread_table.c',
  zlib.found() ? 'format/gzip_zlib.c' : 'format/gzip_none.c',
)
if ncursesw.found()
  sources += files('tui/annotate.c', 'tui/list.c', 'tui/outline.c', 'tui/screen.c', 'tui/tui.c')
else
  sources += files('tui/tui_none.c')
endif
subdir('web')
executable('pdprint', sources, dependencies: [common, libelf, libm, zlib, ncursesw], install: true)
subdir('python')
