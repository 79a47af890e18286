"""The simulated arm, table and camera. Nothing here imports ROS."""
