"""Talking to a running graph from a command or a script."""
