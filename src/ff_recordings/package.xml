<?xml version="1.0"?>
<package format="3">
  <name>ff_recordings</name>
  <version>0.1.0</version>
  <description>Reads bags, tables and arrays, and writes lessons as bags.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ff_description</exec_depend>
  <exec_depend>ff_model</exec_depend>
  <exec_depend>ff_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pandas</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>vision_tracker</exec_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>rclpy</test_depend>
  <test_depend>sensor_msgs</test_depend>
  <!-- The Makefile takes rosbags, mcap, lz4, backports.zstd and chardet from pip. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
