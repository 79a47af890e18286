"""The graph, described once for the launch files and for `ffmodel up`."""

import os
import re
import time
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from arm_driver.arms.registry import ARMS, SIMULATORS
from ff_bringup.choices import Choices
from ff_bringup.robot_model import RobotModel
from ff_description.errors import DescriptionError
from ff_description.resources import package_prefix, shared_file
from ff_model.errors import InputError, listing
from ff_ros.network import confinement

# So that two arms in two namespaces do not share one tree of frames.
_OWN_FRAMES = (("/tf", "tf"), ("/tf_static", "tf_static"))


@dataclass(frozen=True)
class Process:
    """One node of the graph.

    If an `essential` node dies, the graph ends. A `window` may be closed or fail, and stays closed.
    Any other node is started again.
    """

    package: str
    executable: str
    name: str
    parameters: dict[str, Any] = field(default_factory=dict)
    essential: bool = False
    window: bool = False
    arguments: tuple[str, ...] = ()
    remappings: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Graph:
    """A node's parameters come from `files` in order, and then from its own `parameters`."""

    processes: list[Process]
    namespace: str
    files: list[Path]
    environment: dict[str, str]


def describe(choices: Choices) -> Graph:
    """The graph for a user's choices. Raises InputError if one of them cannot work."""
    if choices.arm not in ARMS:
        raise InputError(f"There is no arm {choices.arm!r}. There are: {listing(ARMS)}.")
    namespace = absolute_namespace(choices.namespace)
    files = _default_files(choices)
    files += [_parameter_file(choices.params_file)] if choices.params_file else []

    named = _given(
        urdf=choices.robot,
        hand_link=choices.hand_link,
        gripper_joint=choices.gripper_joint,
        scene=choices.scene,
    )
    robot = RobotModel(files, named, choices.arm in SIMULATORS)
    try:
        scene = _given(scene=robot.scene)
        processes = _processes(choices, named | scene, scene) + _viewers(choices, robot)
    except DescriptionError as error:
        raise InputError(str(error)) from error
    processes = _select(processes, choices)
    camera = "arm_driver" if choices.arm in SIMULATORS else "camera"
    own_camera = any(process.name == camera for process in processes)
    environment = confinement.environment(choices.network, own_camera)
    if choices.arm == "gazebo":
        # Only our bridge talks to Gazebo, and each graph has a Gazebo of its own.
        shared = os.environ.get("GZ_PARTITION") or f"ffmodel{os.environ.get('ROS_DOMAIN_ID', '0')}"
        partition = shared + namespace.rstrip("/").replace("/", "_")
        environment |= {"GZ_IP": "127.0.0.1", "GZ_PARTITION": partition}
    return Graph(processes, namespace, files, environment)


def absolute_namespace(name: str) -> str:
    """The namespace with one leading slash. Raises InputError if ROS would refuse it."""
    namespace = "/" + name.strip("/")
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", namespace, re.ASCII):
        raise InputError(f"{name!r} is not a ROS namespace. Use letters, digits and _.")
    return namespace


def _default_files(choices: Choices) -> list[Path]:
    """The kind of arm's own file is for its usual robot, and would mislead another."""
    kind = ARMS[choices.arm]
    if choices.robot in ("", "arm" if kind.simulated else "open_manipulator_x"):
        return [_config(kind.parameter_file)]
    shipped = choices.robot.isidentifier() and _config(choices.robot).exists()
    return [_config(choices.robot)] if shipped else []


def _processes(choices: Choices, robot: dict[str, str], scene: dict[str, str]) -> list[Process]:
    """`robot` has the parameters that name the robot and the scene, and `scene` only the latter."""
    simulated = choices.arm in SIMULATORS
    if simulated and choices.camera:
        raise InputError(f"The {choices.arm} arm has a camera of its own.")
    lock_step = _given(lock_step=choices.lock_step)
    model = _given(model=_existing(choices.model, "model"))
    driver = {
        "arm": choices.arm,
        **robot,
        **lock_step,
        **_given(seed=choices.seed),
        **_bus(choices),
    }
    processes = [
        _node("arm_driver", "arm_driver", driver, essential=True),
        _node("ff_model_node", "lower_rnn", model),
        _node("ff_model_node", "higher_rnn", model),
        _node("cpg_controller", "cpg_controller", {}),
        _node("ff_teaching", "recorder", {}),
    ]
    if simulated or choices.rig:
        rig = _given(rig=_existing(choices.rig, "rig"))
        processes.append(_node("vision_tracker", "vision_tracker", rig | scene))
    if choices.camera:
        processes.append(_node("vision_tracker", "camera", {"source": choices.camera}))
    if choices.record.lower() not in ("", "false"):
        dated = time.strftime("ffmodel-%Y%m%d-%H%M%S")
        path = Path(dated if choices.record.lower() == "true" else choices.record).expanduser()
        processes.append(
            Process("ff_teaching", "recorder", "run_recorder", {"path": str(path.resolve())})
        )
    if choices.arm == "gazebo":
        window = _given(window=_has_screen() and not choices.headless)
        processes += [_node("arm_driver", "gazebo", robot | lock_step | window), _bridge(lock_step)]
    return processes


def _bus(choices: Choices) -> dict[str, str]:
    """The driver's parameters for an arm on a serial port."""
    given = _given(
        port=choices.port,
        calibration=_existing(choices.calibration, "calibration"),
        leader=choices.leader,
        leader_calibration=_existing(choices.leader_calibration, "calibration"),
    )
    taken = {"feetech": given.keys(), "dynamixel": {"port"}}.get(choices.arm, set())
    if unused := sorted(given.keys() - taken):
        raise InputError(f"The {choices.arm} arm takes no {unused[0]}. The feetech arm does.")
    if choices.leader and Path(choices.leader).resolve() == Path(choices.port).resolve():
        raise InputError(f"The follower and the leader cannot both be on {choices.leader}.")
    return given


def _viewers(choices: Choices, robot: RobotModel) -> list[Process]:
    if (choices.gui or choices.rviz) and not (_has_screen() or os.environ.get("QT_QPA_PLATFORM")):
        raise InputError("A window needs a screen, and DISPLAY is not set.")
    has_qt = any(map(find_spec, ("PySide6", "python_qt_binding")))
    if choices.gui and not (has_qt and find_spec("pyqtgraph")):
        raise InputError(
            "The monitor needs Qt and pyqtgraph. Run `pip install PySide6-Essentials pyqtgraph`."
        )
    if choices.rviz and not _installed("rviz2"):
        raise InputError("rviz2 is not installed. Source ROS 2, or use the monitor with gui.")
    viewers = [Process("ff_viz", "monitor", "monitor", window=True)] if choices.gui else []
    if not (choices.rviz or choices.markers):
        return viewers
    publisher = "robot_state_publisher"
    viewers.append(_node("ff_viz", "markers", {"frame": robot.root}))
    # An arm under ros2_control has its own, since its controllers need it.
    if choices.arm != "ros2_control" and _installed(publisher) and (text := robot.text):
        described = {"robot_description": text}
        viewers.append(replace(_node(publisher, publisher, described), remappings=_OWN_FRAMES))
    if choices.rviz:
        words = ("-d", str(shared_file("ff_bringup", "launch", "ffmodel.rviz")), "-f", robot.root)
        rviz = Process("rviz2", "rviz2", "rviz", window=True, arguments=words)
        viewers.append(replace(rviz, remappings=_rviz_topics(choices, robot)))
    return viewers


def _rviz_topics(choices: Choices, robot: RobotModel) -> tuple[tuple[str, str], ...]:
    """The remappings that lead rviz to topics which another program publishes."""
    topics = dict(_OWN_FRAMES)
    if choices.arm == "ros2_control":
        # A bringup in a namespace has robot_description there, but still publishes on /tf.
        topics = {} if robot.bringup.is_absolute() else topics
        topics["robot_description"] = str(robot.bringup / "robot_description")
    if choices.rig and not (choices.camera or choices.arm in SIMULATORS):
        # rviz's one QoS cannot suit every camera driver, so it shows the tracker's picture.
        topics["camera/image_raw"] = "tracks/debug_image"
    return tuple(topics.items())


def _has_screen() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _installed(package: str) -> bool:
    try:
        package_prefix(package)
    except LookupError:
        return False
    return True


def _bridge(lock_step: dict[str, Any]) -> Process:
    parameters = {"config_file": str(_config("gazebo_bridge"))}
    if not _installed("ros_gz_bridge"):
        return _node("arm_driver", "gazebo_bridge", parameters | lock_step)
    return Process("ros_gz_bridge", "parameter_bridge", "gazebo_bridge", parameters)


def _select(processes: list[Process], choices: Choices) -> list[Process]:
    names = [process.name for process in processes]
    only, without = (text.replace(",", " ").split() for text in (choices.only, choices.without))
    if unknown := [name for name in only + without if name not in names]:
        raise InputError(f"This graph has no node {listing(unknown)}. It has: {listing(names)}.")
    return [p for p in processes if p.name in (only or names) and p.name not in without]


def _node(package: str, name: str, parameters: dict[str, Any], essential: bool = False) -> Process:
    return Process(package, name, name, parameters, essential)


def _given(**parameters: Any) -> dict[str, Any]:
    """The options that the user set, so that a parameter file can set the others."""
    return {name: value for name, value in parameters.items() if value}


def _config(name: str) -> Path:
    return shared_file("ff_bringup", "launch", "config", f"{name}.yaml")


def _existing(path: str, what: str) -> str:
    if path and not Path(path).expanduser().is_file():
        raise InputError(f"The {what} {path} does not exist.")
    return path and str(Path(path).expanduser().resolve())


def _parameter_file(name: str) -> Path:
    """The path of a user's parameter file, or of the shipped one with that name.

    Raises InputError for mistakes that ROS would ignore without a word.
    """
    shipped = _config(name.removesuffix(".yaml"))
    use_shipped = "/" not in name and shipped.exists() and not Path(name).is_file()
    path = shipped if use_shipped else Path(_existing(name, "parameter file"))
    try:
        sections = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the parameter file {path}: {error}") from error
    if not _holds_parameters(sections) or "ros__parameters" in sections:
        raise InputError(f"{path} must have its parameters under '/**:' and 'ros__parameters:'.")
    return path


def _holds_parameters(section: Any) -> bool:
    return (
        isinstance(section, dict)
        and len(section) > 0
        and all(key == "ros__parameters" or _holds_parameters(v) for key, v in section.items())
    )
