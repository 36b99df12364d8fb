library_sources += files(
  'buffers.c',
  'build_log.c',
  'devices.c',
  'gpu.c',
  'kernels.c',
  'mailbox.c',
  'pinned.c',
  'programs.c',
  'trust.c',
)
