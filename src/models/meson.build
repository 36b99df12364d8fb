library_sources += files(
  'active_brownian.c',
  'boids.c',
  'couzin.c',
  'custom.c',
  'forces.c',
  'groups.c',
  'ramps.c',
  'registry.c',
  'setup.c',
  'sph.c',
  'vicsek.c',
)
