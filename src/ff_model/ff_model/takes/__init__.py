"""Several takes of one task: how they correspond, and what they agree on."""
