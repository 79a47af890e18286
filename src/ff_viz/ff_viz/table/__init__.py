"""The arm and the things in three dimensions, for every view. It needs neither ROS nor Qt."""
