<?xml version="1.0"?>
<package format="3">
  <name>ff_viz</name>
  <version>0.1.0</version>
  <description>Markers for rviz, the live monitor and its rqt plugin, and the HTML report.</description>
  <maintainer email="noreply@example.org">The ffmodel project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>arm_driver</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>ff_description</exec_depend>
  <exec_depend>ff_interfaces</exec_depend>
  <exec_depend>ff_model</exec_depend>
  <exec_depend>ff_model_node</exec_depend>
  <exec_depend>ff_ros</exec_depend>
  <exec_depend>ff_sim</exec_depend>
  <exec_depend>ff_teaching</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pyqtgraph</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python_qt_binding</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rqt_gui</exec_depend>
  <exec_depend>rqt_gui_py</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>vision_tracker</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
    <rqt_gui plugin="${prefix}/plugin.xml"/>
  </export>
</package>
