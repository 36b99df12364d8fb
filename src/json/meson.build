library_sources += files(
  'axes.c',
  'compare.c',
  'document.c',
  'read.c',
  'scan.c',
  'schema.c',
  'visit.c',
  'write.c',
)
