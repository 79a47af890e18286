# The coloured marks in one camera image. The stamp is the image's.
std_msgs/Header header
string[] names
# Metres on the table. NaN for a mark that is not seen.
float64[] x
float64[] y
bool[] seen
