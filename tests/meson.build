foreach name : ['csv', 'map', 'mesh', 'scenario']
  # Declared in any build, so that the linter knows how to compile them.
  executable(
    'fuzz_' + name,
    'fuzz' / 'fuzz_' + name + '.c',
    include_directories: includes,
    link_with: libnbsim.get_static_lib(),
    link_args: '-fsanitize=fuzzer',
    dependencies: math,
    build_by_default: get_option('fuzzers'),
  )
endforeach

cmocka = dependency('cmocka', required: get_option('tests'), include_type: 'system')
if not cmocka.found()
  subdir_done()
endif

abi_types = custom_target(
  input: engine_kernels + other_kernels,
  output: 'abi_types.h',
  command: [find_program('../scripts/abi_types.py'), meson.project_source_root() / 'kernels', '@OUTPUT@', '@INPUT@'],
)

# These have the whole engine and its kernels, and nothing else.
only_engine_kernels = custom_target(input: engine_kernels, output: 'engine_kernels.c', command: embed_kernels)
foreach name : ['arguments', 'build_log', 'domain', 'grid', 'stepper', 'store']
  unit = executable(
    'test_' + name,
    'units' / 'test_' + name + '.c',
    only_engine_kernels,
    include_directories: includes,
    link_whole: engine,
    dependencies: [cmocka, dependencies],
  )
  test(name, unit, timeout: 300)
endforeach

foreach name : ['abi', 'base', 'checkpoint', 'contacts', 'geometry', 'json', 'models', 'moments', 'schedule']
  unit = executable(
    'test_' + name,
    'units' / 'test_' + name + '.c',
    name == 'abi' ? [abi_types] : [],
    include_directories: includes,
    link_with: libnbsim.get_static_lib(),
    dependencies: [cmocka, math],
  )
  test(name, unit, timeout: 300)
endforeach

# Preloaded by tests/runs/test_faults.py.
shared_module(
  'faults',
  'faults/faults.c',
  dependencies: [dependency('OpenCL', include_type: 'system').partial_dependency(compile_args: true), cc.find_library('dl', required: false)],
  override_options: ['b_sanitize=none'],
)

# Against the shared library, to show that the public header is enough.
api = executable(
  'test_api',
  'units/test_api.c',
  include_directories: includes,
  link_with: libnbsim.get_shared_lib(),
  dependencies: [cmocka, math],
)
test('api', api, timeout: 300)
