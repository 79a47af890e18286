"""A camera's calibration, and the rig file that holds it."""
