# A short horizon of joint targets. Send one at least every 100 ms, or the arm holds.
# The stamp is on the clock of joint_states.
std_msgs/Header header
string sender
# From arm/claim. A command under any other lease is ignored.
uint64 lease
string[] joint_names
# Seconds after the stamp, rising.
float64[] times
# times x joint_names
float64[] positions
