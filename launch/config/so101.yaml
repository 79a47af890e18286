# An SO-101. The default of arm:=feetech.
/**:
  ros__parameters:
    urdf: so101
    park_pose: [0.0, -1.7, 1.6, 1.0, 0.0]
    # Its servos sag more than Dynamixels do.
    max_lag: 0.15
    # Under ros2_control its six joints share one controller. If your bringup's names end in _joint,
    # list them in `joints` and `grippers`. For a trajectory controller, change the lines marked *.
    joint_states_topic: /follower/joint_states
    controller: forward_position  # * trajectory
    command_topic: /follower/forward_controller/commands  # * .../joint_trajectory
    torque_service: ""
    gripper_controller: same
