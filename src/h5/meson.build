library_sources += files(
  'h5.c',
  'trouble.c',
)
