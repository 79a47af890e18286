"""Tani's two-level recurrent network with parametric bias. Nothing here imports ROS."""
