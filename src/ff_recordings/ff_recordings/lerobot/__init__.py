"""LeRobot's datasets, read and written without the `lerobot` package."""
