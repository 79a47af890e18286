# The cube and the bowl where a larger arm, such as a Panda, works. docs/scenes.md has the entries.
things:
  cube: {size: 30 mm, at: [0.48, -0.08], colour: red, region: &table {x: [0.38, 0.56], y: [-0.2, 0.2]}}
  bowl: {size: [110 mm, 30 mm], at: [0.48, 0.08], colour: blue, region: *table}

camera: {at: [0.85, 0, 0.5], towards: [0.47, 0]}
