"""Each primitive's frame: the thing that its motion follows, wherever that lies."""

from collections.abc import Sequence
from typing import NamedTuple

from ff_description.transforms import frame_of
from ff_model.arrays import Floats
from ff_model.model import Model
from ff_model.task.frames import AS_TAUGHT, Frame

AXIS_COLOURS = ("#E02020", "#10A030", "#2050FF")
"""Of x, y and z, as in rviz."""

_AXIS_METRES = 0.04


class PrimitiveFrame(NamedTuple):
    """The frame in which a primitive ends, at `step` of its behaviour: a `thing`'s (4, 4) pose.

    `thing` is empty, and the pose is the base's, if the motion stays where it was taught.
    """

    primitive: int
    step: int
    thing: str
    pose: Floats

    @property
    def axes(self) -> Floats:
        """(3, 2, 3): the two ends of a line for each axis."""
        return self.pose[:3, 3] + _AXIS_METRES * self.pose[:3, :3].T[:, None] * [[0], [1]]


def primitive_frames(
    model: Model, behaviour: str, found: Sequence[Frame] = ()
) -> list[PrimitiveFrame]:
    """One for each chunk of a behaviour's plan.

    `found` has the lower level's frame for each key. Without them, the things lie as taught.
    """
    skill, frames = model.skill(behaviour), []
    task = skill.task
    moves = {id(key): each for key, each in zip(task.keys, found, strict=False)}
    for primitive, end, key in model.closing_keys(behaviour):
        thing, pose = "", frame_of([0, 0, 0])
        if skill.follows_things and key is not None and key.pose is not None:
            move = moves.get(id(key), AS_TAUGHT)
            thing = task.name_of(key.thing)
            pose = frame_of(move.apply(key.pose.place), move.turn @ key.pose.turn)
        frames.append(PrimitiveFrame(primitive, end, thing, pose))
    return frames


def labelled(model: Model, frames: Sequence[PrimitiveFrame]) -> list[tuple[str, PrimitiveFrame]]:
    """Each distinct frame of a thing, with words such as "p1, p2: cube"."""
    groups: dict[bytes, list[PrimitiveFrame]] = {}
    for frame in filter(lambda each: each.thing, frames):
        groups.setdefault(frame.pose.tobytes(), []).append(frame)
    labels = []
    for first, *others in groups.values():
        names = dict.fromkeys(model.primitives.names[each.primitive] for each in (first, *others))
        labels.append((f"{', '.join(names)}: {first.thing}", first))
    return labels
