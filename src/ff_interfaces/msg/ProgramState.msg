# The motor program that is running.
std_msgs/Header header
string program
# From 0 to 1 in each run.
float64 phase
# The speed and the shift of the buttons in force, which approach those that were asked for.
float64 speed
float64[2] shift
# The mark that the buttons follow, if any.
string follow
# The state of each unit, from 0 to 1: the CPG's, of which the first drive the arm, then the controller's.
float64[] units
