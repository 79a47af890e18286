"""Everyday tasks in physics, taught by a sloppy script, for judging the policy on its own."""
