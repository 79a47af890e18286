"""Poses as rows of seven numbers: x, y and z, and a quaternion's x, y, z and w."""

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.rotations import to_quaternions


class PoseRows:
    """Gives each thing's quaternion the sign of its last one, so that its channels do not jump."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[Floats | None, list[float]]] = {}

    def of(self, name: str, pose: Floats) -> list[float]:
        """The row of a thing's next (4, 4) pose."""
        before, row = self._last.get(name, (None, [0, 0, 0, 0, 0, 0, 1.0]))
        if pose is not before:
            row = [*pose[:3, 3].tolist(), *to_quaternions(pose[:3, :3], np.array(row[3:])).tolist()]
            self._last[name] = pose, row
        return row
