"""Calibrating the camera with the arm."""
