library_sources += files(
  'bins.c',
  'fields.c',
  'groups.c',
  'listed.c',
  'origins.c',
  'scene.c',
  'shares.c',
)
