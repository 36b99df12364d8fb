library_sources += files(
  'checkpoint.c',
  'context.c',
  'grid_file.c',
  'read.c',
  'relay.c',
  'series.c',
  'write.c',
)
