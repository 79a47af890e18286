# What the higher level asks of the lower one. ff_model.control.signals.TopDown has the details.
std_msgs/Header header
string model_digest
# The lease on the arm to command under, and the joints that it covers. 0 asks for nothing.
uint64 lease
string[] joint_names
string[] grippers
float64[] max_speeds

# The arm stays where it is while run is 0. A new run is taken up at its step join,
# in the scaled state start.
int64 run
int64 join
float64[] start
float64 speed
bool paused
# The schedule: an entry for each of the run's steps from first on. bias and manner have a row each.
int64 first
int32[] primitive
float64[] bias
float64[] phase
float64[] pace
float64[] manner
int64[] places
# k_top, k_bp, k_nb, l, epsilon and eta for the paper's Eq. 4 and 5. Empty for the default.
float64[] rule
# The behaviour in force and those that it may switch to, as indices into the model's list.
int32 behaviour
int32[] rivals
# Runs of one lap are tries at the same things.
int64 lap
# For an outcome or a routine: the move in hand, and those that are expected to follow.
# The schedule and the indices are then those of the operators' own behaviours.
Move[] moves

# The motor program that takes the arm over, if one is due.
ProgramCall program
