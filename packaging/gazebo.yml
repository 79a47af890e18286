# Gazebo Jetty with its Python bindings, rendering on the CPU. ffmodel is installed into it by pip.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - gz-sim=10
  - gz-transport-python=15
  - gz-msgs-python=12
  - mesalib
  # With an older one, the physics and sensor plugins fail to load while the server runs on.
  - sqlite>=3.46
