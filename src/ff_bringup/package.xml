<?xml version="1.0"?>
<package format="3">
  <name>ff_bringup</name>
  <version>0.1.0</version>
  <description>The description of the graph, its launch files and the ffmodel command.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <!-- The Makefile makes an environment for what only pip has. -->
  <buildtool_depend>python3-venv</buildtool_depend>
  <exec_depend>arm_driver</exec_depend>
  <exec_depend>cpg_controller</exec_depend>
  <exec_depend>ff_description</exec_depend>
  <exec_depend>ff_experiments</exec_depend>
  <exec_depend>ff_interfaces</exec_depend>
  <exec_depend>ff_model</exec_depend>
  <exec_depend>ff_recordings</exec_depend>
  <exec_depend>ff_model_node</exec_depend>
  <exec_depend>ff_ros</exec_depend>
  <exec_depend>ff_teaching</exec_depend>
  <exec_depend>ff_viz</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-click</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>robot_state_publisher</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>vision_tracker</exec_depend>
  <test_depend>diagnostic_msgs</test_depend>
  <test_depend>launch_testing</test_depend>
  <test_depend>python3-numpy</test_depend>
  <test_depend>python3-opencv</test_depend>
  <test_depend>python3-pandas</test_depend>
  <test_depend>python3-psutil</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>rcl_interfaces</test_depend>
  <test_depend>rclpy</test_depend>
  <test_depend>sensor_msgs</test_depend>
  <test_depend>std_msgs</test_depend>
  <test_depend>std_srvs</test_depend>
  <test_depend>trajectory_msgs</test_depend>
  <test_depend>visualization_msgs</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
