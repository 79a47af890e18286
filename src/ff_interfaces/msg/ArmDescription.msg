# The chain that the driver moves, from the base to the hand, with the limits in force.
string[] joint_names
# Each joint's frame in the one before it, then the hand's: (joints + 1) x 4 x 4.
float64[] origins
# joints x 3
float64[] axes
# Whether a joint slides, and is in metres.
bool[] sliding
float64[] lower
float64[] upper
float64[] max_speeds
# The hand stays this far above the base, or further.
float64 min_hand_height
# JSON: the gripper or null, and the links' convex shapes, as Chain.fields gives them.
string gripper
string shapes
# JSON: the scene as Scene.fields gives it, or null.
string scene
