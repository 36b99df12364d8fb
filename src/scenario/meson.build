library_sources += files(
  'budget.c',
  'config.c',
  'derived.c',
  'examples.c',
  'identity.c',
  'idle_keys.c',
  'probes.c',
  'queries.c',
  'scenario.c',
  'sweep.c',
)
