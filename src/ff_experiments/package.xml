<?xml version="1.0"?>
<package format="3">
  <name>ff_experiments</name>
  <version>0.1.0</version>
  <description>The paper's task, its scripted teacher and the demo.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>arm_driver</exec_depend>
  <exec_depend>cpg_controller</exec_depend>
  <exec_depend>ff_description</exec_depend>
  <exec_depend>ff_interfaces</exec_depend>
  <exec_depend>ff_model</exec_depend>
  <exec_depend>ff_recordings</exec_depend>
  <exec_depend>ff_sim</exec_depend>
  <exec_depend>ff_ros</exec_depend>
  <exec_depend>ff_teaching</exec_depend>
  <exec_depend>ff_viz</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-joblib</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>vision_tracker</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
