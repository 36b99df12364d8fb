library_sources += files(
  'bonds.c',
  'diagnosis.c',
  'observer.c',
  'source.c',
  'stepper.c',
  'traffic.c',
  'walls.c',
)
