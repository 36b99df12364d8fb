library_sources += files(
  'bins.c',
  'fields.c',
  'grids.c',
  'group_keys.c',
  'group_names.c',
  'module.c',
  'nearby.c',
  'origins.c',
  'phases.c',
  'scene.c',
  'shares.c',
)
