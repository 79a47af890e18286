<?xml version="1.0"?>
<!-- The kinematics and limits of TheRobotStudio's SO-101, with each joint's zero in the middle of
     its range. It has no shapes: the safety layer needs none. The root has the name that
     the arm's bringups give it, since rviz draws our markers in their frames. -->
<robot name="so101">
  <link name="base_link"/>
  <link name="shoulder"/>
  <link name="upper_arm"/>
  <link name="lower_arm"/>
  <link name="wrist"/>
  <link name="gripper"/>
  <link name="hand"/>

  <joint name="shoulder_pan" type="revolute">
    <parent link="base_link"/>
    <child link="shoulder"/>
    <origin xyz="0.0388 0 0.0624" rpy="3.14159 0 -3.14159"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.919" upper="1.919" velocity="10" effort="10"/>
  </joint>

  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder"/>
    <child link="upper_arm"/>
    <origin xyz="-0.0304 -0.0183 -0.0542" rpy="-1.5708 -1.5708 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.745" upper="1.745" velocity="10" effort="10"/>
  </joint>

  <joint name="elbow_flex" type="revolute">
    <parent link="upper_arm"/>
    <child link="lower_arm"/>
    <origin xyz="-0.1126 -0.028 0" rpy="0 0 1.5708"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.69" upper="1.69" velocity="10" effort="10"/>
  </joint>

  <joint name="wrist_flex" type="revolute">
    <parent link="lower_arm"/>
    <child link="wrist"/>
    <origin xyz="-0.1349 0.0052 0" rpy="0 0 -1.5708"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.658" upper="1.658" velocity="10" effort="10"/>
  </joint>

  <joint name="wrist_roll" type="revolute">
    <parent link="wrist"/>
    <child link="gripper"/>
    <origin xyz="0 -0.0611 0.0181" rpy="1.5708 0.0487 3.14159"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.743" upper="2.841" velocity="10" effort="10"/>
  </joint>

  <joint name="hand_mount" type="fixed">
    <parent link="gripper"/>
    <child link="hand"/>
    <origin xyz="-0.0079 0 -0.0981" rpy="0 3.14159 0"/>
  </joint>
</robot>
