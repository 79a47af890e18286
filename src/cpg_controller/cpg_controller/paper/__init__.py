"""The arm, the tasks and the searches of Miller's paper."""
