# The things in one camera image. The stamp is the image's.
std_msgs/Header header
string[] names
# Metres from the arm's base. NaN for a thing that is not seen.
float64[] x
float64[] y
bool[] seen

# The rest is empty if no thing has more than x and y.
# How many numbers each thing has: 2, 3 with its height, or 7 with its orientation too.
uint8[] dimensions
# NaN for a thing that lacks them.
float64[] z
float64[] qx
float64[] qy
float64[] qz
float64[] qw
