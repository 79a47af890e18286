# Miller's five-joint planar arm, for either simulator.
/**:
  ros__parameters:
    urdf: planar5
    park_pose: [-0.05, 0.0, -1.05, 1.05, 1.05]
