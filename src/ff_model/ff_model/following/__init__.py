"""Doing a task once among the things as they now lie: frames, conditions and further tries."""
