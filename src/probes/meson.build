library_sources += files(
  'assembly.c',
  'checking.c',
  'order.c',
  'probe.c',
  'prober.c',
  'structure.c',
)
