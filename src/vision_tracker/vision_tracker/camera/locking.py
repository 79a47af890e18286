"""Locking a camera's exposure and white balance at the values that it chose automatically."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

_SETTLE_FRAMES = 30
# A new setting shows only after the frames that are queued or being exposed.
_DELAY_FRAMES = 6
_BISECTIONS = 9
# Differences in a setting's effect: one that ends the search, and the most that is accepted.
_CLOSE, _TOLERABLE = 0.03, 0.15


class _Control(NamedTuple):
    """One setting of a camera.

    Attributes:
        switch: OpenCV's property for its mode, which is `automatic` or `manual`.
        setting: OpenCV's property for its value, which is searched for within `span`.
        weights: Of the logarithms of a frame's mean blue, green and red. Their weighted sum
            rises with the value, and so measures its effect.
    """

    name: str
    switch: int
    automatic: int
    manual: int
    setting: int
    span: tuple[float, float]
    weights: tuple[float, float, float]


_WHITE_BALANCE = _Control(
    name="white balance",
    switch=cv2.CAP_PROP_AUTO_WB,
    automatic=1,
    manual=0,
    setting=cv2.CAP_PROP_WB_TEMPERATURE,
    span=(2000, 10_000),
    weights=(-1, 0, 1),
)


def lock(capture: Any, warn: Callable[[str], None]) -> None:
    """Let a device adapt to the light, then hold it: colours must not drift as the arm moves.

    In automatic mode many cameras report a default, and not the value in use. So a setting counts
    only if the picture stays as it was, and is otherwise searched for.
    """
    # V4L2 counts exposure in 100 µs. One longer than a frame would lower the rate.
    longest = 10_000 / (capture.get(cv2.CAP_PROP_FPS) or 30.0)
    exposure = _Control(
        name="exposure",
        switch=cv2.CAP_PROP_AUTO_EXPOSURE,
        automatic=3,
        manual=1,
        setting=cv2.CAP_PROP_EXPOSURE,
        span=(1, longest),
        weights=(1 / 3, 1 / 3, 1 / 3),
    )
    controls = exposure, _WHITE_BALANCE
    for control in controls:
        capture.set(control.switch, control.automatic)
    for _ in range(_SETTLE_FRAMES):
        capture.grab()
    for control in controls:
        if not _hold(capture, control):
            capture.set(control.switch, control.automatic)
            warn(f"The camera cannot lock its {control.name}, so colours may drift.")


def _hold(capture: Any, control: _Control) -> bool:
    """Bisect for the manual value that gives the present picture. False if there is none."""
    wanted, value = _effect(capture, control), capture.get(control.setting)
    if not capture.set(control.switch, control.manual):
        return False
    (low, high), misses = control.span, {}
    value = min(max(value, low), high)
    for _ in range(_BISECTIONS + 1):
        capture.set(control.setting, round(value))
        excess = _effect(capture, control) - wanted
        if abs(excess) < _CLOSE:
            return True
        misses[round(value)] = abs(excess)
        low, high = (low, value) if excess > 0 else (value, high)
        value = (low * high) ** 0.5
    best = min(misses, key=misses.__getitem__)
    capture.set(control.setting, best)
    return misses[best] < _TOLERABLE


def _effect(capture: Any, control: _Control) -> float:
    for _ in range(_DELAY_FRAMES):
        capture.grab()
    if (frame := capture.read()[1]) is None:
        return float("nan")
    return float(np.log1p(cv2.mean(frame)[:3]) @ control.weights)
