<?xml version="1.0"?>
<package format="3">
  <name>ff_ros</name>
  <version>0.1.0</version>
  <description>What every ffmodel node shares: start-up, QoS, heartbeats and message conversions.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>ff_description</exec_depend>
  <exec_depend>ff_interfaces</exec_depend>
  <exec_depend>ff_model</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>unique_identifier_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
