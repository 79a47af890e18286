# An OpenMANIPULATOR-X on a serial port. The gripper's position is its servo's angle, and rises
# as it opens. Its range is that of ROBOTIS's fingers, from -11 to 20 mm.
/**:
  ros__parameters:
    urdf: open_manipulator_x
    park_pose: [0.0, -1.0, 1.25, 0.5]
    port: /dev/ttyUSB0
    baud_rate: 1000000
    ids: [11, 12, 13, 14, 15]
    grippers: [gripper]
    gripper_lower: [-0.95]
    gripper_upper: [1.74]
