<?xml version="1.0"?>
<package format="3">
  <name>cpg_controller</name>
  <version>0.1.0</version>
  <description>Miller's motor programs: CTRNNs, distal learning, the search for CPGs, and the node cpg_controller.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ff_description</exec_depend>
  <exec_depend>ff_interfaces</exec_depend>
  <exec_depend>ff_model</exec_depend>
  <exec_depend>ff_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>
  <!-- The Makefile takes cmaes and numba from pip. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
