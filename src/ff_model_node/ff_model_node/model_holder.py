"""Keeps both levels on the same model, across loads and restarts."""

import time
from collections.abc import Callable
from pathlib import Path

from rclpy.node import Node

from ff_interfaces.msg import ModelChoice
from ff_model.control.warm_up import warm_up
from ff_model.errors import InputError
from ff_model.io import model_file
from ff_model.model import Model
from ff_ros.network import qos
from ff_ros.node.parameters import declare


class ModelHolder:
    """Each level announces the model that it holds, and adopts a later choice of the other's."""

    def __init__(self, node: Node, on_change: Callable[[], None]) -> None:
        self.model: Model | None = None
        self.digest = ""
        self._node, self._on_change, self._chosen_ns = node, on_change, 0
        self._choices = node.create_publisher(ModelChoice, "_model", qos.LATCHED)
        node.create_subscription(ModelChoice, "_model", self._on_choice, qos.LATCHED)
        if path := declare(node, "model", "", "The model file to start with, if any."):
            # Its `chosen_ns` of 0 gives way to any model that was loaded since the graph began.
            self._read(Path(path).expanduser())
            self._choices.publish(ModelChoice(path=str(Path(path).expanduser().resolve())))

    def choose(self, path: Path) -> None:
        """Load a model here, and have the other level follow. Raises InputError if it is bad."""
        self._adopt(ModelChoice(path=str(path.expanduser().resolve()), chosen_ns=time.time_ns()))

    def _on_choice(self, choice: ModelChoice) -> None:
        if choice.chosen_ns > self._chosen_ns:
            try:
                self._adopt(choice)
            except InputError as error:
                self._node.get_logger().error(str(error))

    def _adopt(self, choice: ModelChoice) -> None:
        self._read(Path(choice.path))
        self._chosen_ns = choice.chosen_ns
        self._choices.publish(choice)
        self._on_change()

    def _read(self, path: Path) -> None:
        model = model_file.load(path)
        # This compiles the kernels, or reads them from the cache, before the arm may move.
        warm_up(model)
        self.model, self.digest = model, model_file.digest(model)
