"""Cutting motion into primitives, without labels."""
