embedded_examples = custom_target(
  input: [
    'active_brownian.json',
    'couzin.json',
    'dam_break_2d.json',
    'dam_break_3d.json',
    'flock_2d.json',
    'flock_3d.json',
    'lid_driven_cavity.json',
    'oil_and_water.json',
    'predator.json',
    'sloshing.json',
    'still_tank.json',
    'vicsek.json',
    'wave_flume.json',
  ],
  output: 'embedded_examples.c',
  command: [embed, 'nb_example_files', meson.current_source_dir(), '@OUTPUT@', '@INPUT@'],
)
