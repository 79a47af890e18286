# The simulated arm, in MuJoCo and in Gazebo.
/**:
  ros__parameters:
    urdf: arm
    park_pose: [0.0, -1.0, 1.3, 0.55]
