library_sources += files(
  'borders.c',
  'checking.c',
  'cluster_links.c',
  'order.c',
  'probe.c',
  'prober.c',
  'structure.c',
)
