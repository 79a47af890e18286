"""The node that writes lessons to bags."""
