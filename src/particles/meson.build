library_sources += files(
  'frame.c',
  'mirror.c',
  'store.c',
)
