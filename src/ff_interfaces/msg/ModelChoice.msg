# The model that both levels should hold. The latest choice wins.
string path
int64 chosen_ns
