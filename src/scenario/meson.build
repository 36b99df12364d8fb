library_sources += files(
  'budget.c',
  'config.c',
  'examples.c',
  'identity.c',
  'probes.c',
  'queries.c',
  'scenario.c',
  'sweep.c',
)
