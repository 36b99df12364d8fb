library_sources += files(
  'faces.c',
  'files.c',
  'generate.c',
  'height_grid.c',
  'height_map.c',
  'height_rows.c',
  'keys.c',
  'mesh_files.c',
  'pyramid.c',
  'terrain.c',
)
