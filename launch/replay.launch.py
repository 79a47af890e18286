"""The graph, and one replay on it: `ros2 launch ff_bringup replay.launch.py recording:=REC`."""

from launch import LaunchDescription

from ff_bringup.launching import Arguments, graph_description

ARGUMENTS: Arguments = {
    "recording": (None, "The bag or table whose joints the arm follows."),
    "speed": ("1.0", "Relative to the recording."),
    "topics": ("false", "Publish its topics, and move nothing. It needs without:=arm_driver."),
}


def generate_launch_description() -> LaunchDescription:
    return graph_description(ARGUMENTS, _replay)


def _replay(values: dict[str, str]) -> list[str]:
    topics = ["--topics"] if values["topics"].lower() == "true" else []
    return ["replay", *topics, "--speed", values["speed"], "--", values["recording"]]
