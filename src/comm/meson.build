library_sources += files(
  mpi.found() ? 'mpi.c' : 'alone.c',
  'ranks.c',
)
