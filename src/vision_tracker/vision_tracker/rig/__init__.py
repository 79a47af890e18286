"""The rig, which is a camera's calibration, and the file that holds it."""
