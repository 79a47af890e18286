# What the lower level tells the higher one at each step.
std_msgs/Header header
int64 step
# Empty without a model.
string model_digest
# The channels whose topics are arriving.
string[] channels
float64 surprise
