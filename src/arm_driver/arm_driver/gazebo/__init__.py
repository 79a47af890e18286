"""Running Gazebo: its server, and the bridge to ROS. Its world is written by ff_sim."""
