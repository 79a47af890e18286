<?xml version="1.0"?>
<package format="3">
  <name>ff_viz</name>
  <version>0.1.0</version>
  <description>The HTML report.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ff_model</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
