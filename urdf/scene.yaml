# The table scene of both simulators. Metres, radians and kilograms, in the arm's base frame.
# The table's top is at z = 0, and colours are red, green and blue from 0 to 1.
table_colour: [0.82, 0.80, 0.76]
friction: 0.5

# The hand rests at home, and is guided at this height.
home: [0.20, -0.14]
hand_height: 0.015
hand_mark_radius: 0.007
hand_mark_colour: [0.1, 0.75, 0.2]

object_start: [0.24, 0.0]
object_radius: 0.025
object_height: 0.03
object_mass: 0.05
object_colour: [0.85, 0.1, 0.1]

# The camera looks straight down. In its image, x on the table points up and y to the left.
camera_position: [0.22, 0.0, 0.6]
camera_field_of_view: 0.74
camera_size: [320, 240]
camera_rate: 10
# The standard deviation of a pixel's noise, where white is 1.
camera_noise: 0.012
