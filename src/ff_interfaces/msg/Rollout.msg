# What the policy would do from where the arm and the things now are, as a dry run shows it.
std_msgs/Header header
string behaviour
# Steps a second.
float64 rate
string[] channels
# steps x channels, in radians and metres.
float64[] values
# The index of each step's primitive, or -1 during a move.
int32[] primitive
Move[] moves
