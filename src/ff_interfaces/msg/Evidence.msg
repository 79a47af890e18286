# What the lower level tells the higher one at each step. ff_model.control.signals.BottomUp has the details.
std_msgs/Header header
int64 step
# Empty without a model.
string model_digest
# The channels whose topics are arriving.
string[] channels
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
int32[] strange
int64[] entries
float64[] misses
float64[] biases
