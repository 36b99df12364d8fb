project(
  'nbsim',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_XOPEN_SOURCE=700',
  '-DNB_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-ffp-contract=off', # so that the first particles are the same on every processor
    '-fno-math-errno', # so that rounding and square roots are single instructions
    '-Wconversion',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wvla',
    '-Wno-missing-field-initializers', # tables leave out what is zero
  ),
  language: 'c',
)

if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fsanitize=float-cast-overflow', language: 'c')
endif

math = cc.find_library('m', required: false)
threads = dependency('threads')
mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
dependencies = [
  dependency('OpenCL', include_type: 'system'),
  dependency('libcjson', include_type: 'system'),
  dependency('hdf5', language: 'c', version: '>= 1.10.3', include_type: 'system'),
  dependency('icu-i18n', include_type: 'system'),
  dependency('icu-uc', include_type: 'system'),
  dependency('libtiff-4', version: '>= 4.1', include_type: 'system'),
  dependency('zlib', include_type: 'system'),
  threads,
  math,
]
if mpi.found()
  dependencies += mpi
endif
includes = include_directories('src', 'kernels')
embed = find_program('scripts/embed.py')

subdir('kernels')
subdir('configs')
subdir('src')

# Linked statically, so that the command is one file that can be copied anywhere.
nbsim = executable(
  'nbsim',
  command_sources,
  include_directories: includes,
  link_with: libnbsim.get_static_lib(),
  dependencies: [math, threads],
  install: true,
)

if get_option('python')
  subdir('src/python')
else
  install_headers('src/api/nbsim.h')
  import('pkgconfig').generate(
    libnbsim.get_shared_lib(),
    name: 'nbsim',
    description: 'Particle simulation on OpenCL devices',
    libraries_private: dependencies,
  )
  install_subdir('configs', install_dir: get_option('datadir') / 'nbsim' / 'examples', strip_directory: true, exclude_files: 'meson.build')
  install_data('scripts/completion.bash', rename: 'nbsim', install_dir: get_option('datadir') / 'bash-completion' / 'completions')
  if meson.can_run_host_binaries()
    custom_target(
      output: 'nbsim.1',
      command: [find_program('scripts/man_page.py'), nbsim],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man1',
    )
  endif
endif

subdir('tests')
