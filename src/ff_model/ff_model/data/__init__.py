"""Recordings, their channels' roles, and sampling and scaling them."""
