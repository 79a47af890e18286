"""One round of a task among the things as they now lie: frames, conditions and tries."""
