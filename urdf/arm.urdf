<?xml version="1.0"?>
<!-- The kinematics and limits of ROBOTIS's OpenMANIPULATOR-X. Shapes and masses are estimates.
     A flat paddle replaces the gripper; it stands upright when the hand points 45 degrees down. -->
<robot name="arm">
  <material name="dark"><color rgba="0.25 0.25 0.27 1"/></material>
  <material name="light"><color rgba="0.55 0.55 0.57 1"/></material>
  <material name="hand_mark"><color rgba="0.1 0.75 0.2 1"/></material>

  <link name="world"/>
  <joint name="mount" type="fixed">
    <parent link="world"/>
    <child link="link1"/>
    <origin xyz="0 0 0"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0 0 0.018"/>
      <mass value="0.08"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.018"/>
      <geometry><box size="0.05 0.04 0.036"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="joint1" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0.012 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.14159" upper="3.14159" velocity="4.8" effort="4.1"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0 0 0.05"/>
      <mass value="0.1"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.055"/>
      <geometry><box size="0.03 0.04 0.038"/></geometry>
      <material name="light"/>
    </visual>
  </link>

  <joint name="joint2" type="revolute">
    <parent link="link2"/>
    <child link="link3"/>
    <origin xyz="0 0 0.0595"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" velocity="4.8" effort="4.1"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="link3">
    <inertial>
      <origin xyz="0.01 0 0.1"/>
      <mass value="0.14"/>
      <inertia ixx="0.0003" iyy="0.0003" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.012 0 0.064" rpy="0 0.1853 0"/>
      <geometry><box size="0.02 0.03 0.13"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="joint3" type="revolute">
    <parent link="link3"/>
    <child link="link4"/>
    <origin xyz="0.024 0 0.128"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.4" velocity="4.8" effort="4.1"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="link4">
    <inertial>
      <origin xyz="0.09 0 0"/>
      <mass value="0.13"/>
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.062 0 0"/>
      <geometry><box size="0.124 0.026 0.02"/></geometry>
      <material name="light"/>
    </visual>
  </link>

  <joint name="joint4" type="revolute">
    <parent link="link4"/>
    <child link="link5"/>
    <origin xyz="0.124 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.7" upper="1.97" velocity="4.8" effort="4.1"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="link5">
    <inertial>
      <origin xyz="0.06 0 0"/>
      <mass value="0.14"/>
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.047 0 0"/>
      <geometry><box size="0.094 0.018 0.012"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="hand_mount" type="fixed">
    <parent link="link5"/>
    <child link="hand"/>
    <origin xyz="0.126 0 0" rpy="0 -0.785398 0"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.002"/>
      <geometry><box size="0.06 0.006 0.02"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.014"/>
      <geometry><cylinder radius="0.007" length="0.004"/></geometry>
      <material name="hand_mark"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.002"/>
      <geometry><box size="0.06 0.006 0.02"/></geometry>
    </collision>
  </link>
</robot>
