library_sources += files(
  'bodies.c',
  'contacts.c',
  'impulses.c',
  'springs.c',
)
