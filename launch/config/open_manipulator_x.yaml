# An OpenMANIPULATOR-X under ROBOTIS's ros2_control bringup. The default of arm:=ros2_control.
/**:
  ros__parameters:
    urdf: open_manipulator_x
    park_pose: [0.0, -1.0, 1.25, 0.5]
    controller: trajectory
    command_topic: arm_controller/joint_trajectory
    torque_service: dynamixel_hardware_interface/set_dxl_torque
    gripper_controller: gripper_action
    gripper_topic: gripper_controller/gripper_cmd
