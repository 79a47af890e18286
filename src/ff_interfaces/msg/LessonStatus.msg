# What the recorder hears and writes. It is published five times a second while anyone listens.
# The bag of the current or the last lesson, and how many seconds of it are on the disk.
string path
float64 seconds
bool recording
# Why that lesson ended before it was asked to, if it did.
string fault
# The topics that are heard, and the messages a second of each.
string[] topics
float64[] rates
