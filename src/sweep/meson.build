library_sources += files(
  'batch.c',
  'members.c',
  'results.c',
  'spread.c',
  'sweep.c',
)
