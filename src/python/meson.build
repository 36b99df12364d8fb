python = import('python').find_installation()
package = python.get_install_dir(pure: false) / 'nbsim'

# The package declares the library's functions by reading the header.
shared_module('nbsim-core', link_whole: libnbsim.get_static_lib(), dependencies: dependencies, install: true, install_dir: package)
install_data('../api/nbsim.h', install_dir: package)

install_subdir(
  'nbsim',
  install_dir: python.get_install_dir(pure: false),
  install_tag: 'python-runtime',
  exclude_directories: ['__pycache__', 'plot/__pycache__', 'report/__pycache__', 'surface/__pycache__'],
)
