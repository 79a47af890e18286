"""Where the two papers meet: a motor program becomes a primitive of the model."""

from pathlib import Path

from cpg_controller import program
from ff_model.learning.composition import bind
from ff_model.levels.schedule import ProgramRef
from ff_model.model import Model


def bind_program(model: Model, path: Path, name: str | None = None) -> Model:
    """A copy of the model that holds the program in this file."""
    own = program.load(path)
    pose = dict(zip(own.joint_names, own.start_pose.tolist(), strict=True))
    held = ProgramRef(path.name, pose, path.read_bytes())
    return bind(model, name or own.name, held, own.duration)
