# The bias in force at one step.
std_msgs/Header header
int64 step
# From -1 to 1. With no goal, this and the names are what the motion is recognised as.
# While a goal approaches its start, they are 0 and empty.
float64[] bias
string primitive
string behaviour
# The RMS miss of the lower level's last prediction, where a channel's range is 1.
float64 surprise
