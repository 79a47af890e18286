# Asks cpg_controller to perform one run of a motor program, under the caller's lease.
std_msgs/Header header
# The lease on the arm, and the joints that it covers. Another lease ends the program.
uint64 lease
string[] joint_names
# The program's file. Empty asks for no program, and ends one that runs.
string path
# The file's bytes, as a model holds them. Without them the file is read, so path must be absolute.
uint8[] content
# Seconds on the clock of joint_states. cpg_controller sends the commands that are stamped
# from start on and before end, and the run is stretched to that time.
float64 start
float64 end
