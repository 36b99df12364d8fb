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

# A library of its own, so that its tests can link it without the models.
engine = static_library(
  'nbsim_engine',
  engine_sources,
  include_directories: includes,
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

libnbsim = both_libraries(
  'nbsim',
  library_sources,
  embedded_kernels,
  embedded_examples,
  objects: engine.extract_all_objects(recursive: false),
  include_directories: includes,
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: not get_option('python'),
)
