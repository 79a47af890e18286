"""The graph, and one lesson on it: `ros2 launch ff_bringup teach.launch.py name:=wave`."""

from launch import LaunchDescription

from ff_bringup.launching import Arguments, graph_description

ARGUMENTS: Arguments = {
    "name": (None, "The behaviour that the lesson teaches."),
    "out": ("recordings", "The folder that gets the lesson's bag."),
    "duration": ("inf", "Seconds to record. By default the lesson ends with Ctrl-C."),
    "held": ("false", "Confirms that you hold the arm. A real one goes limp after a countdown."),
}


def generate_launch_description() -> LaunchDescription:
    return graph_description(ARGUMENTS, _teach)


def _teach(values: dict[str, str]) -> list[str]:
    held = ["--held"] if values["held"].lower() == "true" else []
    options = ["--out", values["out"], "--duration", values["duration"], *held]
    return ["teach", *options, "--", values["name"]]
