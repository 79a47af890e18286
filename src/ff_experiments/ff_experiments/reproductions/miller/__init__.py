"""The experiments of Miller's paper."""
