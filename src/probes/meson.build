library_sources += files(
  'probes.c',
)
