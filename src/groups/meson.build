library_sources += files(
  'groups.c',
  'listed.c',
)
