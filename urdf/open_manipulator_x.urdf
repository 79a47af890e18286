<?xml version="1.0"?>
<!-- The kinematics, limits and masses of ROBOTIS's OpenMANIPULATOR-X, with its gripper.
     The boxes follow its parts' dimensions, and the fingers' masses are estimates. -->
<robot name="open_manipulator_x">
  <material name="dark"><color rgba="0.25 0.25 0.27 1"/></material>
  <material name="light"><color rgba="0.55 0.55 0.57 1"/></material>

  <link name="world"/>
  <joint name="mount" type="fixed">
    <parent link="world"/>
    <child link="link1"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0 0 0.018"/>
      <mass value="0.079"/>
      <inertia ixx="1.3e-05" iyy="2.2e-05" izz="1.9e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.0005 0 0.018"/><geometry><box size="0.047 0.036 0.036"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0.0005 0 0.018"/><geometry><box size="0.047 0.036 0.036"/></geometry>
    </collision>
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
      <origin xyz="0 0 0.0474"/>
      <mass value="0.098"/>
      <inertia ixx="3.5e-05" iyy="3.3e-05" izz="1.9e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.0535"/><geometry><box size="0.028 0.04 0.035"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.0535"/><geometry><box size="0.028 0.04 0.035"/></geometry>
    </collision>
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
      <origin xyz="0.0103 0 0.1017"/>
      <mass value="0.139"/>
      <inertia ixx="0.00033" iyy="0.00034" izz="6e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.052"/><geometry><box size="0.02 0.038 0.124"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.052"/><geometry><box size="0.02 0.038 0.124"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.012 0 0.128"/><geometry><box size="0.046 0.038 0.028"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0.012 0 0.128"/><geometry><box size="0.046 0.038 0.028"/></geometry>
    </collision>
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
      <origin xyz="0.0909 0 0"/>
      <mass value="0.133"/>
      <inertia ixx="3.1e-05" iyy="0.00024" izz="0.00025" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.0395 0 0"/><geometry><box size="0.099 0.038 0.02"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="0.0395 0 0"/><geometry><box size="0.099 0.038 0.02"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.112 0 0"/><geometry><box size="0.046 0.038 0.028"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0.112 0 0"/><geometry><box size="0.046 0.038 0.028"/></geometry>
    </collision>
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
      <origin xyz="0.0442 0 0.0089"/>
      <mass value="0.143"/>
      <inertia ixx="8.1e-05" iyy="7.6e-05" izz="9.3e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.024 0 0.009"/><geometry><box size="0.068 0.04 0.058"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0.024 0 0.009"/><geometry><box size="0.068 0.04 0.058"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.063 0 0"/><geometry><box size="0.01 0.128 0.04"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="0.063 0 0"/><geometry><box size="0.01 0.128 0.04"/></geometry>
    </collision>
  </link>

  <joint name="gripper_left_joint" type="prismatic">
    <parent link="link5"/>
    <child link="gripper_left_link"/>
    <origin xyz="0.0817 0.021 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.011" upper="0.02" velocity="4.8" effort="20"/>
    <dynamics damping="0.1"/>
  </joint>
  <link name="gripper_left_link">
    <inertial>
      <origin xyz="0.015 0.008 0"/>
      <mass value="0.017"/>
      <inertia ixx="3e-06" iyy="1e-05" izz="8e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.00365 0.011 0"/><geometry><box size="0.0347 0.022 0.04"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0.00365 0.011 0"/><geometry><box size="0.0347 0.022 0.04"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.043 0.0045 0"/><geometry><box size="0.044 0.009 0.026"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="0.043 0.0045 0"/><geometry><box size="0.044 0.009 0.026"/></geometry>
    </collision>
  </link>

  <joint name="gripper_right_joint" type="prismatic">
    <parent link="link5"/>
    <child link="gripper_right_link"/>
    <origin xyz="0.0817 -0.021 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-0.011" upper="0.02" velocity="4.8" effort="20"/>
    <dynamics damping="0.1"/>
    <mimic joint="gripper_left_joint"/>
  </joint>
  <link name="gripper_right_link">
    <inertial>
      <origin xyz="0.015 -0.008 0"/>
      <mass value="0.017"/>
      <inertia ixx="3e-06" iyy="1e-05" izz="8e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.00365 -0.011 0"/><geometry><box size="0.0347 0.022 0.04"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0.00365 -0.011 0"/><geometry><box size="0.0347 0.022 0.04"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.043 -0.0045 0"/><geometry><box size="0.044 0.009 0.026"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="0.043 -0.0045 0"/><geometry><box size="0.044 0.009 0.026"/></geometry>
    </collision>
  </link>
</robot>
