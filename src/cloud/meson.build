library_sources += files(
  'clusters.c',
  'finder.c',
  'pairs.c',
  'read.c',
  'table.c',
)
