<?xml version="1.0"?>
<!-- The kinematics, limits and masses of TheRobotStudio's SO-101, with each joint's zero in the
     middle of its range. The boxes follow its parts' dimensions. The root has the name that the
     arm's bringups give it, since rviz draws our markers in their frames. -->
<robot name="so101">
  <material name="dark"><color rgba="0.25 0.25 0.27 1"/></material>
  <material name="light"><color rgba="0.55 0.55 0.57 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0.0137 0 0.0335"/>
      <mass value="0.147"/>
      <inertia ixx="0.000115" iyy="0.000136" izz="0.00013" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.021 0 0.0075"/><geometry><box size="0.086 0.11 0.015"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="0.021 0 0.0075"/><geometry><box size="0.086 0.11 0.015"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.011 0 0.0415"/><geometry><box size="0.084 0.052 0.053"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="0.011 0 0.0415"/><geometry><box size="0.084 0.052 0.053"/></geometry>
    </collision>
  </link>

  <joint name="shoulder_pan" type="revolute">
    <parent link="base_link"/>
    <child link="shoulder"/>
    <origin xyz="0.0388 0 0.0624" rpy="3.14159 0 -3.14159"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.919" upper="1.919" velocity="10" effort="2.9"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="shoulder">
    <inertial>
      <origin xyz="-0.0308 0 -0.0253"/>
      <mass value="0.1"/>
      <inertia ixx="8.4e-05" iyy="8.1e-05" izz="2.4e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.031 0.001 0.004"/><geometry><box size="0.038 0.05 0.084"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="-0.031 0.001 0.004"/><geometry><box size="0.038 0.05 0.084"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.0305 0 -0.051"/><geometry><box size="0.025 0.04 0.026"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="-0.0305 0 -0.051"/><geometry><box size="0.025 0.04 0.026"/></geometry>
    </collision>
  </link>

  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder"/>
    <child link="upper_arm"/>
    <origin xyz="-0.0304 -0.0183 -0.0542" rpy="-1.5708 -1.5708 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.745" upper="1.745" velocity="10" effort="2.9"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="-0.0898 -0.0084 0.0184"/>
      <mass value="0.103"/>
      <inertia ixx="4.1e-05" iyy="0.000147" izz="0.000142" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.059 0 0.02"/><geometry><box size="0.142 0.024 0.066"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="-0.059 0 0.02"/><geometry><box size="0.142 0.024 0.066"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.1125 -0.025 0.0185"/><geometry><box size="0.025 0.026 0.039"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="-0.1125 -0.025 0.0185"/><geometry><box size="0.025 0.026 0.039"/></geometry>
    </collision>
  </link>

  <joint name="elbow_flex" type="revolute">
    <parent link="upper_arm"/>
    <child link="lower_arm"/>
    <origin xyz="-0.1126 -0.028 0" rpy="0 0 1.5708"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.69" upper="1.69" velocity="10" effort="2.9"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="lower_arm">
    <inertial>
      <origin xyz="-0.0981 0.0032 0.0183"/>
      <mass value="0.104"/>
      <inertia ixx="2.9e-05" iyy="0.00016" izz="0.000145" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.053 0 0.02"/><geometry><box size="0.13 0.024 0.064"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="-0.053 0 0.02"/><geometry><box size="0.13 0.024 0.064"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.1225 0.0055 0.0185"/><geometry><box size="0.045 0.025 0.039"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="-0.1225 0.0055 0.0185"/><geometry><box size="0.045 0.025 0.039"/></geometry>
    </collision>
  </link>

  <joint name="wrist_flex" type="revolute">
    <parent link="lower_arm"/>
    <child link="wrist"/>
    <origin xyz="-0.1349 0.0052 0" rpy="0 0 -1.5708"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.658" upper="1.658" velocity="10" effort="2.9"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0 -0.0386 0.0281"/>
      <mass value="0.079"/>
      <inertia ixx="3.7e-05" iyy="2.5e-05" izz="2.1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.0055 0.019"/><geometry><box size="0.024 0.035 0.056"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="0 -0.0055 0.019"/><geometry><box size="0.024 0.035 0.056"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 -0.042 0.0265"/><geometry><box size="0.032 0.038 0.053"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0 -0.042 0.0265"/><geometry><box size="0.032 0.038 0.053"/></geometry>
    </collision>
  </link>

  <joint name="wrist_roll" type="revolute">
    <parent link="wrist"/>
    <child link="gripper"/>
    <origin xyz="0 -0.0611 0.0181" rpy="1.5708 0.0487 3.14159"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.743" upper="2.841" velocity="10" effort="2.9"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="gripper">
    <inertial>
      <origin xyz="0 0 -0.0252"/>
      <mass value="0.087"/>
      <inertia ixx="2.8e-05" iyy="4.3e-05" izz="3.5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.0025 0 -0.019"/><geometry><box size="0.065 0.048 0.038"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="-0.0025 0 -0.019"/><geometry><box size="0.065 0.048 0.038"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.02215 0 -0.05"/><geometry><box size="0.0177 0.02 0.024"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="-0.02215 0 -0.05"/><geometry><box size="0.0177 0.02 0.024"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.0173 0 -0.0732"/><geometry><box size="0.0114 0.016 0.0224"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="-0.0173 0 -0.0732"/><geometry><box size="0.0114 0.016 0.0224"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.01195 0 -0.0944"/><geometry><box size="0.0081 0.012 0.02"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="-0.01195 0 -0.0944"/><geometry><box size="0.0081 0.012 0.02"/></geometry>
    </collision>
  </link>

  <joint name="gripper" type="revolute">
    <parent link="gripper"/>
    <child link="jaw"/>
    <origin xyz="0.0202 0.0188 -0.0234" rpy="1.5708 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.174" upper="1.745" velocity="10" effort="2.9"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="jaw">
    <inertial>
      <origin xyz="-0.0016 -0.03 0.0188"/>
      <mass value="0.012"/>
      <inertia ixx="6.6e-06" iyy="1.9e-06" izz="5.3e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.005 0.0188"/><geometry><box size="0.02 0.03 0.0476"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="0 -0.005 0.0188"/><geometry><box size="0.02 0.03 0.0476"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.00215 -0.046 0.0188"/><geometry><box size="0.0123 0.052 0.016"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="-0.00215 -0.046 0.0188"/><geometry><box size="0.0123 0.052 0.016"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.00815 -0.077 0.0188"/><geometry><box size="0.0083 0.01 0.012"/></geometry>
      <material name="light"/>
    </visual>
    <collision>
      <origin xyz="-0.00815 -0.077 0.0188"/><geometry><box size="0.0083 0.01 0.012"/></geometry>
    </collision>
  </link>

  <!-- The tip of the fixed jaw, for hand_link. -->
  <joint name="hand_mount" type="fixed">
    <parent link="gripper"/>
    <child link="hand"/>
    <origin xyz="-0.0079 0 -0.0981" rpy="0 3.14159 0"/>
  </joint>
  <link name="hand"/>
</robot>
