# One move of a plan. ff_model.relations.repertoire.Move has the details.
int32 number
string thing
# What it goes on or into. Empty if it goes to a place.
string target
# Where it is left: as an offset from the target, or else as a place.
float64[3] end
# Where it is expected to be taken from, and then where it is expected to end.
float64[6] way
float64 seconds
string[] touches
