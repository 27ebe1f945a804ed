# Each string of assets.h, and the files that it joins.
assets = {
  'flame_js': files('flame/call_tree.js', 'flame/flame.js', 'flame/search.js'),
  'flame_css': files('flame/flame.css'),
  'svg_js': files('flame/svg.js'),
  'svg_css': files('flame/svg.css'),
  'page_js': files('model/packed_rows.js', 'model/reshape.js', 'model/comparison.js',
                   'model/report.js', 'page/table.js', 'page/state.js', 'page/durations.js',
                   'page/columns.js', 'page/shaping.js',
                   'page/source.js', 'page/hot_lines.js', 'page/threads.js', 'page/lanes.js',
                   'page/axis.js', 'page/timeline.js', 'page/pane.js', 'page/page.js'),
  'page_css': files('page/page.css'),
  'page_html': files('page/page.html'),
}
foreach name, parts : assets
  sources += custom_target(name, input: parts, output: name + '.c', capture: true,
                           command: [find_program('embed.sh'), name, '@INPUT@'])
endforeach
