"""The table scene in Gazebo: its world, its server and the bridge to ROS."""
