<?xml version="1.0"?>
<package format="3">
  <name>ff_description</name>
  <version>0.1.0</version>
  <description>Robots, their kinematics and collisions, and the table's scenes.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>xacro</exec_depend>
  <test_depend>python3-pytest</test_depend>
  <!-- The Makefile takes mink, mujoco, pycollada, ruckig and trimesh from pip. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
