<?xml version="1.0"?>
<!-- The planar arm of Miller's paper at a quarter of its size: a shoulder that slides in x and y,
     and three joints with a range of 120 degrees. The links pass above the object. -->
<robot name="planar5">
  <material name="dark"><color rgba="0.25 0.25 0.27 1"/></material>
  <material name="light"><color rgba="0.55 0.55 0.57 1"/></material>
  <material name="hand_mark"><color rgba="0.1 0.75 0.2 1"/></material>

  <link name="world"/>
  <joint name="mount" type="fixed">
    <parent link="world"/>
    <child link="base"/>
    <origin xyz="0.05 0 0"/>
  </joint>
  <link name="base">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.5"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="shoulder_x" type="prismatic">
    <parent link="base"/>
    <child link="rail"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.1" upper="0.1" velocity="0.5" effort="40"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="rail">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.2"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="shoulder_y" type="prismatic">
    <parent link="rail"/>
    <child link="carriage"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.1" upper="0.1" velocity="0.5" effort="40"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="carriage">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.1"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.03 0.03 0.02"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="carriage"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.0944" upper="0" velocity="4.8" effort="4.1"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.05 0 0"/>
      <mass value="0.08"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.05 0 0"/>
      <geometry><box size="0.1 0.012 0.01"/></geometry>
      <material name="light"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.1 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="2.0944" velocity="4.8" effort="4.1"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.0375 0 0"/>
      <mass value="0.06"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.0375 0 0"/>
      <geometry><box size="0.075 0.012 0.01"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="finger"/>
    <origin xyz="0.075 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="2.0944" velocity="4.8" effort="4.1"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="finger">
    <inertial>
      <origin xyz="0.03 0 0"/>
      <mass value="0.04"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.03 0 -0.018" rpy="0 0.54 0"/>
      <geometry><box size="0.07 0.008 0.006"/></geometry>
      <material name="light"/>
    </visual>
  </link>

  <joint name="hand_mount" type="fixed">
    <parent link="finger"/>
    <child link="hand"/>
    <origin xyz="0.075 0 -0.045"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.002"/>
      <geometry><cylinder radius="0.007" length="0.02"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.014"/>
      <geometry><cylinder radius="0.007" length="0.004"/></geometry>
      <material name="hand_mark"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.002"/>
      <geometry><cylinder radius="0.007" length="0.02"/></geometry>
    </collision>
  </link>
</robot>
