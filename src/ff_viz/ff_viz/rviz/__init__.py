"""Markers for rviz."""
