"""Saving and loading a motor program."""

from pathlib import Path

import numpy as np

from cpg_controller import archive
from cpg_controller.robot.motor_program import MotorProgram
from ff_model.errors import InputError

__all__ = ["MotorProgram", "load", "save"]


def save(program: MotorProgram, path: Path) -> None:
    """Write the file in one step."""
    archive.save(program, path)


def load(path: Path | str, content: bytes = b"") -> MotorProgram:
    """Read a program from a file, or from its `content` if that is given.

    Raises InputError unless it is a program that can run.
    """
    program = archive.load(MotorProgram, Path(path), content)
    try:
        sound = program.duration > 0 and np.isfinite(program.start_pose).all()
    except (ValueError, IndexError):
        sound = False
    if not sound:
        raise InputError(f"The motor program {path} is damaged.")
    return program
