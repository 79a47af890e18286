"""Locking a camera's exposure and white balance where its automatics had put them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

_SETTLE_FRAMES = 30
# A new setting shows only after the frames that are queued or being exposed.
_DELAY_FRAMES = 6
_HALVINGS = 9
_CLOSE, _TOLERABLE = 0.03, 0.15


class _Control(NamedTuple):
    """`look` weighs the logarithms of a frame's mean blue, green and red: the setting raises it."""

    name: str
    switch: int
    automatic: int
    manual: int
    setting: int
    span: tuple[float, float]
    look: tuple[float, float, float]


def lock(capture: Any, warn: Callable[[str], None]) -> None:
    """Let a device adapt to the light, then hold it: colours must not drift as the arm moves.

    In automatic mode many cameras report a default, and not the value in use. So a setting counts
    only if the picture stays as it was, and is otherwise searched for.
    """
    # V4L2 counts exposure in 100 µs. One longer than a frame would lower the rate.
    longest = 10_000 / (capture.get(cv2.CAP_PROP_FPS) or 30.0)
    exposure = cv2.CAP_PROP_AUTO_EXPOSURE, 3, 1, cv2.CAP_PROP_EXPOSURE
    balance = cv2.CAP_PROP_AUTO_WB, 1, 0, cv2.CAP_PROP_WB_TEMPERATURE
    controls = (
        _Control("exposure", *exposure, (1, longest), (1 / 3, 1 / 3, 1 / 3)),
        _Control("white balance", *balance, (2000, 10_000), (-1, 0, 1)),
    )
    for control in controls:
        capture.set(control.switch, control.automatic)
    for _ in range(_SETTLE_FRAMES):
        capture.grab()
    for control in controls:
        if not _hold(capture, control):
            capture.set(control.switch, control.automatic)
            warn(f"The camera cannot lock its {control.name}, so colours may drift.")


def _hold(capture: Any, control: _Control) -> bool:
    wanted, value = _look(capture, control), capture.get(control.setting)
    if not capture.set(control.switch, control.manual):
        return False
    (low, high), misses = control.span, {}
    value = min(max(value, low), high)
    for _ in range(_HALVINGS + 1):
        capture.set(control.setting, round(value))
        excess = _look(capture, control) - wanted
        if abs(excess) < _CLOSE:
            return True
        misses[round(value)] = abs(excess)
        low, high = (low, value) if excess > 0 else (value, high)
        value = (low * high) ** 0.5
    best = min(misses, key=misses.__getitem__)
    capture.set(control.setting, best)
    return misses[best] < _TOLERABLE


def _look(capture: Any, control: _Control) -> float:
    for _ in range(_DELAY_FRAMES):
        capture.grab()
    if (frame := capture.read()[1]) is None:
        return float("nan")
    return float(np.log1p(cv2.mean(frame)[:3]) @ control.look)
