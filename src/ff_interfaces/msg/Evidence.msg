# What the lower level tells the higher one at each step. ff_model.control.signals.BottomUp has the details.
std_msgs/Header header
int64 step
# Empty without a model.
string model_digest
# The channels whose topics are arriving.
string[] channels
# The model's channels at this step, NaN where not seen.
float64[] measured
float64 surprise

# What the recent past looks most like, as indices into the model's lists.
int32 behaviour
int32 primitive

# How the plan under this lease goes. 0 while none runs.
uint64 lease
int64 run
int64 cursor
bool moving
bool held
bool settled
# A setback: why the run cannot go on, the step from which it could or -1, and the outcome's miss.
bool setback
string reason
int64 resume
float64 miss
# The place of a rival that explains the world better, or -1.
int64 entry -1
float64[] biases
# For each key of the task, its frame's rotation and then its shift: keys x 12.
float64[] frames
