library_sources += files(
  'borders.c',
  'checking.c',
  'cluster_links.c',
  'correlation.c',
  'displacement.c',
  'fluctuations.c',
  'marks.c',
  'order.c',
  'probe.c',
  'prober.c',
  'structure.c',
  'unwrapped.c',
)
