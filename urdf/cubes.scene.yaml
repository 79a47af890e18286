# Three cubes to stack. docs/scenes.md explains the entries.
things:
  red: {size: 30 mm, at: [0.23, -0.09], region: &table {x: [0.14, 0.28], y: [-0.18, 0.18]}}
  green: {size: 30 mm, at: [0.25, 0], region: *table}
  blue: {size: 30 mm, at: [0.23, 0.09], region: *table}

# Both an SO-101 and a Panda can point down at what lies this far from their base.
reach: [0.20, 0.28]

camera: {at: [0.48, 0, 0.44], towards: [0.23, 0]}
