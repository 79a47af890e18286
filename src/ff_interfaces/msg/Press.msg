# One press of a button. The stamp is when it was due.
std_msgs/Header header
string program
string button
# Metres on the table: the button, and where the camera saw the hand then. NaN if it did not.
float64[2] place
float64[2] seen
