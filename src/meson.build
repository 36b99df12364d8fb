engine_sources = []
library_sources = []
subdir('base')
subdir('engine')
subdir('io')
subdir('geometry')
subdir('scene')
subdir('probes')
subdir('solids')
subdir('groups')
subdir('models')
subdir('run')
subdir('cli')

libnbsim = both_libraries(
  'nbsim',
  engine_sources,
  library_sources,
  embedded_kernels,
  embedded_examples,
  include_directories: includes,
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: not get_option('python'),
)
