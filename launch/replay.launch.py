"""The graph, and one replay on it: `ros2 launch ff_bringup replay.launch.py recording:=REC`."""

from launch import LaunchDescription

from ff_bringup.launching import Arguments, graph_description

ARGUMENTS: Arguments = {
    "recording": (None, "The bag or table whose joints the arm follows."),
    "speed": ("1.0", "Relative to the recording."),
}


def generate_launch_description() -> LaunchDescription:
    return graph_description(
        ARGUMENTS, lambda values: ["replay", "--speed", values["speed"], "--", values["recording"]]
    )
