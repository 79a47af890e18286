# What the higher level asks of the lower one.
std_msgs/Header header
string model_digest
# The lease on the arm to command under, and the joints that it covers. 0 asks for nothing.
uint64 lease
string[] joint_names
# The joints' pose at the behaviour's start, which is commanded while the schedule is empty.
float64[] posture
# The schedule: an entry for each step from first_step on. bias is steps x PB units.
int64 first_step
int32[] primitive
float64[] bias
float64[] phase
float64[] pace
