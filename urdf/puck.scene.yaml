# A puck to push with a paddle, as in Tani's experiment. docs/scenes.md explains the entries.
things:
  object: {shape: cylinder, size: [50 mm, 30 mm], at: [0.24, 0], mass: 50 g, colour: red}

home: [0.20, -0.14, 0.015]

# It looks straight down. In its image, x on the table points up and y to the left.
camera: {at: [0.22, 0, 0.6], towards: [0.22, 0], field_of_view: 0.74, size: [320, 240]}
