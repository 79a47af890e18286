<?xml version="1.0"?>
<package format="3">
  <name>ff_bringup</name>
  <version>0.1.0</version>
  <description>The description of the graph, its launch files and the ffmodel command.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ff_description</exec_depend>
  <exec_depend>ff_experiments</exec_depend>
  <exec_depend>ff_model</exec_depend>
  <exec_depend>ff_teaching</exec_depend>
  <exec_depend>ff_viz</exec_depend>
  <exec_depend>python3-click</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
