<?xml version="1.0"?>
<package format="3">
  <name>ff_model</name>
  <version>0.1.0</version>
  <description>Tani's two-level network with parametric bias: kernels, learning, planning and the model file.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ff_description</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <test_depend>python3-pytest</test_depend>
  <!-- The Makefile takes numba and pydantic from pip, and torch for the tests. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
