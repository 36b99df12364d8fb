library_sources += files(
  'bodies/bodies.c',
  'bodies/contacts.c',
  'bodies/impulses.c',
  'bodies/springs.c',
  'carried.c',
  'motion.c',
  'paddles.c',
  'rigid.c',
  'solids.c',
  'springs.c',
  'walls.c',
  'waves.c',
)
