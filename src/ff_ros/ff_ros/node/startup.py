"""Running a node as a process, and declaring its parameters."""

import ctypes
import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ff_description.errors import DescriptionError
from ff_model.errors import InputError
from ff_ros import prelude
from ff_ros.client import interrupts
from ff_ros.network import confinement
from ff_ros.node import exit_codes
from ff_ros.node.diagnostics import Diagnostics

Value = TypeVar("Value")
_LIBC = ctypes.CDLL(None)
_PR_SET_PDEATHSIG = 1
_WIND_DOWN_SECONDS = 3.0


def end_with_parent(number: int = signal.SIGTERM) -> None:
    """Have the kernel end this process if its parent is killed outright."""
    _LIBC.prctl(_PR_SET_PDEATHSIG, number)


def run_node(create: Callable[[], Node]) -> NoReturn:
    """Spin a node until SIGINT or SIGTERM, which never interrupt a callback.

    If the node has a coroutine `wind_down`, that gets a few seconds to finish first.
    Its health is published meanwhile: see `ff_ros.node.diagnostics`.
    """
    stops: list[int] = []
    for number in interrupts.SIGNALS:
        signal.signal(number, lambda received, _: stops.append(received))
    if supervisor := os.environ.get(exit_codes.SUPERVISOR_VARIABLE):
        end_with_parent()
        if os.getppid() != int(supervisor):
            sys.exit(0)
    node, executor, code = None, None, 0
    try:
        _init()
        node = create()
        Diagnostics(node)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        prelude.conclude()
        while not stops:
            executor.spin_once(timeout_sec=0.1)
        if hasattr(node, "wind_down"):
            winding_down = executor.create_task(node.wind_down)
            executor.spin_until_future_complete(winding_down, _WIND_DOWN_SECONDS)
    except (InputError, DescriptionError) as error:
        print(f"Error: {error}", file=sys.stderr)
        code = exit_codes.FAILED_START
    except Exception:
        traceback.print_exc()
        code = exit_codes.FAILED_START if node is None else exit_codes.CRASHED
    if executor is not None:
        executor.shutdown()
    if node is not None:
        node.destroy_node()
    rclpy.try_shutdown()
    interrupts.ignore()
    sys.exit(code)


def _init() -> None:
    confinement.confine(share_memory=True)
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS cannot start: {error}") from error


def declare(node: Node, name: str, default: Value, description: str) -> Value:
    """Declare a parameter that is fixed at start-up, and return its value.

    A whole number may stand for a real one, as people type it. `[""]` is an empty list of names.
    """
    descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
    value: Any = node.declare_parameter(name, cast(Any, default), descriptor).value
    if isinstance(default, list):
        items = [] if value is None else value
        if isinstance(items, str) or not hasattr(items, "__iter__"):
            raise InputError(f"The parameter {name} must be a list, not {value!r}.")
        return cast(Value, [_like(default[0], item, name) for item in items if item != ""])
    return cast(Value, _like(default, value, name))


def declare_positive(node: Node, name: str, default: float, description: str) -> float:
    """Declare a real parameter that must be above 0."""
    value = declare(node, name, default, description)
    if not 0 < value < float("inf"):
        raise InputError(f"The parameter {name} must be above 0, not {value}.")
    return value


def _like(example: Any, value: Any, name: str) -> Any:
    if type(example) is float and type(value) is int:
        return float(value)
    if type(value) is not type(example):
        raise InputError(f"The parameter {name} must be a {type(example).__name__}, not {value!r}.")
    return value
