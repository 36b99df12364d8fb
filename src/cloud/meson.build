library_sources += files(
  'clusters.c',
  'finder.c',
  'pairs.c',
  'period.c',
  'read.c',
  'table.c',
)
