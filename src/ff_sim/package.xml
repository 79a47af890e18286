<?xml version="1.0"?>
<package format="3">
  <name>ff_sim</name>
  <version>0.1.0</version>
  <description>The simulated arm, table and camera, usable without a running graph.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ff_description</exec_depend>
  <exec_depend>ff_model</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <test_depend>python3-pytest</test_depend>
  <!-- The Makefile takes mujoco from pip. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
