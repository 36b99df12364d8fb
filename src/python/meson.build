python = import('python').find_installation()
package = python.get_install_dir(pure: false) / 'nbsim'

# The package declares the library's functions by reading the header.
shared_module('nbsim-core', link_whole: libnbsim.get_static_lib(), dependencies: dependencies, install: true, install_dir: package)
install_data('../api/nbsim.h', install_dir: package)

python.install_sources(
  'nbsim/__init__.py',
  'nbsim/arguments.py',
  'nbsim/clouds.py',
  'nbsim/copies.py',
  'nbsim/handles.py',
  'nbsim/library.py',
  'nbsim/parts.py',
  'nbsim/process.py',
  'nbsim/py.typed',
  'nbsim/results.py',
  'nbsim/simulation.py',
  'nbsim/waves.py',
  subdir: 'nbsim',
  pure: false,
)
python.install_sources(
  'nbsim/plot/__init__.py',
  'nbsim/plot/__main__.py',
  'nbsim/plot/charts.py',
  'nbsim/plot/elastic.py',
  'nbsim/plot/frames.py',
  'nbsim/plot/grids.py',
  'nbsim/plot/lines.py',
  'nbsim/plot/phases.py',
  'nbsim/plot/pooling.py',
  'nbsim/plot/scenes.py',
  'nbsim/plot/solids.py',
  subdir: 'nbsim/plot',
  pure: false,
)
