embed = find_program('embed.sh')
picture_sources = [files('detail.c', 'flame.c', 'growth.c', 'html.c', 'labels.c', 'markup.c',
                         'source.c', 'svg.c', 'tallies.c')]
foreach asset : ['calls.js', 'flame.css', 'flame.js', 'page.css', 'page.html', 'page.js', 'svg.js',
                 'search.js', 'table.js', 'columns.js', 'lines.js', 'pane.js', 'report.js',
                 'source.js', 'state.js', 'svg.css', 'tallies.js', 'timeline.js']
  picture_sources += custom_target(asset.underscorify(), input: asset, capture: true,
                                   output: asset.underscorify() + '.c',
                                   command: [embed, asset.underscorify(), '@INPUT@'])
endforeach
