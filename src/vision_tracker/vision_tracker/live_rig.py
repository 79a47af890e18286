"""The rig of a running tracker, which follows its file and its parameters."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from std_msgs.msg import String

from ff_description.scene import Scene
from ff_interfaces.msg import ArmDescription
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.node.parameters import declare
from ff_ros.node.timers import steady_timer
from ff_ros.topics.description import read_scene
from ff_ros.topics.names import DESCRIPTION_TOPIC, RIG_TOPIC
from vision_tracker.rig.rig import MARK_FIELDS, Rig
from vision_tracker.rig.rig_file import read_rig, rig_text
from vision_tracker.tracker import MarkTracker

_POLL_SECONDS = 0.5


class LiveRig:
    """Offers `marks.NAME.FIELD` as parameters, and publishes the rig in force on its topic.

    It calls `changed` with each new rig. With no file, `tracker` is None until a scene is known.
    """

    def __init__(self, node: Node, changed: Callable[[Rig], None]) -> None:
        self._node, self._changed, self.rig = node, changed, Rig()
        self.tracker: MarkTracker | None = None
        name = declare(node, "rig", "", "The rig file. Without one, the simulators' rig is used.")
        self._scene_name = declare(node, "scene", "", "The simulated scene, if no driver runs.")
        self._path = Path(name).expanduser()
        self._publisher = node.create_publisher(String, RIG_TOPIC, qos.LATCHED)
        self._fields: dict[str, tuple[str, str]] = {}
        self._last_modified = self._modified_ns()
        self._scene: Any = None
        node.add_on_set_parameters_callback(self._tune)
        if name:
            self._load(self._read())
            steady_timer(node, _POLL_SECONDS, self._follow_file)
        else:
            node.create_subscription(ArmDescription, DESCRIPTION_TOPIC, self._on_arm, qos.LATCHED)

    def assume_scene(self) -> None:
        """Take the parameter's scene, if images arrive and no driver is there to describe one."""
        if not self._node.count_publishers(self._node.resolve_topic_name(DESCRIPTION_TOPIC)):
            self._use_scene(Scene.load(self._scene_name))

    def _on_arm(self, description: ArmDescription) -> None:
        self._use_scene(read_scene(description) or Scene.load(self._scene_name))

    def _use_scene(self, scene: Scene) -> None:
        if scene.fields() != self._scene:
            self._scene = scene.fields()
            self._load(Rig.of_scene(scene))

    def _read(self) -> Rig:
        rig = read_rig(self._path)
        if not rig.dimensions:
            raise InputError(f"The rig {self._path} has no marks. Run ffmodel calibrate colour.")
        return rig

    def _load(self, rig: Rig) -> None:
        starting = self.tracker is None
        if rig.table and rig.camera is None and (rig.solids or rig.markers):
            self._node.get_logger().warning(
                "The rig has no camera, so tracks have only x and y. Run ffmodel calibrate camera."
            )
        if not rig.in_metres:
            self._node.get_logger().warning(
                "The rig has no table, so tracks are in pixels. Run ffmodel calibrate table."
            )
        for name in self._fields:
            self._node.undeclare_parameter(name)
        # Declaring a parameter calls `_tune`, which does nothing while `_fields` is empty.
        self._fields, fields, declared = {}, {}, []
        for mark, appearance in rig.marks.items():
            for field, value in asdict(appearance).items():
                text = f"The {field.replace('_', ' ')} of the mark, {MARK_FIELDS[field][2]}."
                about = ParameterDescriptor(description=text, dynamic_typing=True)
                fields[name := f"marks.{mark}.{field}"] = mark, field
                declared.append(
                    self._node.declare_parameter(name, value, about, ignore_override=not starting)
                )
        self._fields = fields
        self._use(self._tuned(rig, declared))

    def _use(self, rig: Rig) -> None:
        self.rig, self.tracker = rig, MarkTracker(rig)
        self._publisher.publish(String(data=rig_text(rig)))
        self._changed(rig)

    def _tuned(self, rig: Rig, parameters: list[Any]) -> Rig:
        marks = dict(rig.marks)
        for parameter in (each for each in parameters if each.name in self._fields):
            mark, field = self._fields[parameter.name]
            if type(parameter.value) not in (int, float):
                raise InputError(f"{parameter.name} must be a number")
            marks[mark] = replace(marks[mark], **{field: float(parameter.value)})
        return replace(rig, marks=marks)

    def _tune(self, parameters: list[Any]) -> SetParametersResult:
        try:
            if (tuned := self._tuned(self.rig, parameters)) != self.rig:
                self._use(tuned)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _follow_file(self) -> None:
        if (modified := self._modified_ns()) in (0, self._last_modified):
            return
        self._last_modified = modified
        try:
            self._load(self._read())
            self._node.get_logger().info(f"Read {self._path} again.")
        except InputError as error:
            self._node.get_logger().error(f"{error} The rig stays as it was.")

    def _modified_ns(self) -> int:
        try:
            return self._path.stat().st_mtime_ns
        except OSError:
            return 0
