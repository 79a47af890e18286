# Sent by each node or program that a motion depends on. A restarted node has another start time.
string node
int64 started_ns
