# The MuJoCo arm. `ros2 param describe` explains each parameter.
/**/arm_driver:
  ros__parameters:
    urdf: arm
    rate: 50.0
