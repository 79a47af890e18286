# The bias in force at one step.
std_msgs/Header header
int64 step
# From -1 to 1. All 0, with empty names, while no primitive runs.
float64[] bias
string primitive
string behaviour
# The RMS miss of the lower level's last prediction, where a channel's range is 1.
float64 surprise
