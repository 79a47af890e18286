"""Running a node as a process."""

import ctypes
import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ff_description.errors import DescriptionError
from ff_model.errors import InputError
from ff_ros import interrupts, prelude
from ff_ros.network import confinement
from ff_ros.node import exit_codes
from ff_ros.node.diagnostics import Diagnostics
from ff_ros.node.executor import Executor

_LIBC = ctypes.CDLL(None)
_PR_SET_PDEATHSIG = 1
_WIND_DOWN_SECONDS = 3.0


def end_with_parent(number: int = signal.SIGTERM) -> None:
    """Have the kernel send this process the signal `number` if its parent dies."""
    _LIBC.prctl(_PR_SET_PDEATHSIG, number)


def run_node(create: Callable[[], Node]) -> NoReturn:
    """Spin the node that `create` makes until SIGINT or SIGTERM. No callback is interrupted.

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
        executor = Executor()
        executor.add_node(node)
        prelude.end_startup()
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
