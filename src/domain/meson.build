library_sources += files(
  'balance.c',
  'bisection.c',
  'domain.c',
  'stage.c',
  'updates.c',
)
