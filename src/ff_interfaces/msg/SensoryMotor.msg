# The sensory-motor state at one step, measured or predicted.
std_msgs/Header header
# The stamp in periods of the model's rate.
int64 step
string[] channels
# Radians and metres. NaN where a value is missing.
float64[] values
