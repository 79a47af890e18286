"""The demo, on a live simulated graph."""
