library_sources += files(
  'assembly.c',
  'observer.c',
  'probes.c',
)
