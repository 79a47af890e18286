"""The simulated table, and what drives it."""
