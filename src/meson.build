library_sources = []
subdir('base')
subdir('bodies')
subdir('cli')
subdir('cloud')
subdir('comm')
subdir('domain')
subdir('geometry')
subdir('gpu')
subdir('h5')
subdir('init')
subdir('json')
subdir('models')
subdir('neighbors')
subdir('particles')
subdir('passes')
subdir('probes')
subdir('scenario')
subdir('sim')
subdir('snapshot')
subdir('sweep')
subdir('terrain')

libnbsim = both_libraries(
  'nbsim',
  library_sources,
  embedded_kernels,
  embedded_examples,
  include_directories: includes,
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: not get_option('python'),
)
