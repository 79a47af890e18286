# A cube to put into a bowl. docs/scenes.md explains the entries.
things:
  cube: {size: 30 mm, at: [0.24, -0.08], colour: red, region: &table {x: [0.14, 0.28], y: [-0.18, 0.18]}}
  bowl: {size: [110 mm, 30 mm], at: [0.24, 0.08], colour: blue, region: *table}

# Both an SO-101 and a Panda can point down at what lies this far from their base.
reach: [0.20, 0.28]

camera: {at: [0.48, 0, 0.44], towards: [0.23, 0]}
