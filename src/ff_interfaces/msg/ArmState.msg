# What the driver is doing.
string HOLDING=holding
string APPROACHING=approaching
string FOLLOWING=following
string TEACHING=teaching
string STOPPED=stopped

std_msgs/Header header
string mode
# The kind of arm, and the joints that the driver moves.
string arm
string[] joint_names
# Whether it falls when limp, so that a person must hold it.
bool falls_when_limp
# Where `ffmodel park` takes the first of joint_names. Empty if that is not set.
float64[] park_pose
# Empty and 0 while nobody owns the arm.
string owner
uint64 lease
# Whether the joints have yet to reach their command.
bool lagging
# The share of its speed limits that the arm's own controls now allow, as by a slider.
float64 speed_scale 1.0
# The last lease that ended, and why.
uint64 ended_lease
string reason
