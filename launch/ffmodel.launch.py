"""The whole graph: `ros2 launch ff_bringup ffmodel.launch.py arm:=sim model:=model.npz`."""

from launch import LaunchDescription

from ff_bringup.launching import graph_description


def generate_launch_description() -> LaunchDescription:
    return graph_description()
