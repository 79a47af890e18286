<?xml version="1.0"?>
<package format="3">
  <name>ff_teaching</name>
  <version>0.1.0</version>
  <description>Records and replays lessons, and calibrates a rig.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>arm_driver</exec_depend>
  <exec_depend>ff_description</exec_depend>
  <exec_depend>ff_interfaces</exec_depend>
  <exec_depend>ff_model</exec_depend>
  <exec_depend>ff_recordings</exec_depend>
  <exec_depend>ff_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>vision_tracker</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
