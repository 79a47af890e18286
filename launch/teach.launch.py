"""The graph, and one lesson on it: `ros2 launch ff_bringup teach.launch.py name:=wave`."""

from launch import LaunchDescription

from ff_bringup.launching import Arguments, graph_description

ARGUMENTS: Arguments = {
    "name": (None, "The behaviour that the lesson teaches."),
    "out": ("recordings", "The folder that gets the lesson's bag."),
    "duration": ("", "Seconds to record. By default motion starts the take, and rest ends it."),
    "images": ("false", "Record the camera's images too."),
    "stay": ("false", "Do not return to the start pose."),
    "limp": ("false", "Guide the arm by hand, although it has a leader."),
    "held": ("false", "Confirms that you hold the arm. A real one goes limp after a countdown."),
}


def generate_launch_description() -> LaunchDescription:
    return graph_description(ARGUMENTS, _teach)


def _teach(values: dict[str, str]) -> list[str]:
    switches = ("images", "stay", "limp", "held")
    flags = [f"--{name}" for name in switches if values[name].lower() == "true"]
    flags += ["--no-window"] if values["headless"].lower() == "true" else []
    duration = ["--duration", values["duration"]] if values["duration"] else []
    options = ["--out", values["out"], *duration, *flags]
    return ["teach", *options, "--", values["name"]]
