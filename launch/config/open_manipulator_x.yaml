# An OpenMANIPULATOR-X under ROBOTIS's ros2_control bringup. The default of arm:=ros2_control.
/**:
  ros__parameters:
    urdf: arm
    park_pose: [0.0, -1.0, 1.3, 0.55]
    controller: trajectory
    command_topic: arm_controller/joint_trajectory
    torque_service: dynamixel_hardware_interface/set_dxl_torque
    grippers: [gripper_left_joint]
    gripper_lower: [-0.011]
    gripper_upper: [0.02]
    gripper_controller: gripper_action
    gripper_topic: gripper_controller/gripper_cmd
