"""Where the arm and the things are at one moment, and what shape each thing has."""

import colorsys
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ff_description.chain import Chain
from ff_description.scene import Scene, Thing
from ff_model.arrays import Floats
from vision_tracker.rig.rig import Rig

# What stands for a thing of which only the pose is known.
_STAND_IN_SIZE, _STAND_IN_COLOUR = (0.04, 0.04, 0.02), (0.7, 0.7, 0.7)


@dataclass(frozen=True)
class TableState:
    """Metres, in the arm's base frame.

    Attributes:
        chain: The arm, if it is known.
        joints: (joints,) its positions, once all are known.
        gripper: The position of the gripper's joint, if that is known.
        things: The shape of each thing, and of each obstacle.
        poses: The (4, 4) pose of each of those.
        hidden: The things that are drawn where they were last seen.
    """

    chain: Chain | None = None
    joints: Floats | None = None
    gripper: float | None = None
    things: Mapping[str, Thing] = field(default_factory=dict)
    poses: Mapping[str, Floats] = field(default_factory=dict)
    hidden: frozenset[str] = frozenset()

    @property
    def hand(self) -> Floats | None:
        """The hand's (4, 4) pose, if it is known."""
        if self.chain is None or self.joints is None:
            return None
        return self.chain.frames(self.joints)[-1]

    @property
    def width(self) -> float | None:
        """The metres between the fingers, if there are any."""
        if self.chain is None or self.chain.gripper is None or self.gripper is None:
            return None
        return float(self.chain.gripper.width(self.gripper))


def arm_positions(
    chain: Chain | None, values: Mapping[str, float]
) -> tuple[Floats | None, float | None]:
    """The `joints` and the `gripper` of a TableState, from positions by name."""
    if chain is None:
        return None, None
    joints = np.array([values.get(name, np.nan) for name in chain.names])
    gripper = values.get(chain.gripper.name, values.get("gripper")) if chain.gripper else None
    known = gripper is not None and np.isfinite(gripper)
    return joints if np.isfinite(joints).all() else None, gripper if known else None


def shape_of(name: str, turns: bool, rig: Rig, scene: Scene | None = None) -> Thing:
    """A thing as the rig knows it, or else the scene. If neither does, a stand-in.

    The stand-in is a box if the thing `turns`, and otherwise a disc.
    """
    own, solid = scene.things.get(name) if scene else None, rig.solids.get(name)
    # The scene's is the finer, since a rig has only the hull of a mesh.
    if own and (solid is None or np.allclose(own.size, solid.size)):
        return own
    colour = _STAND_IN_COLOUR
    if mark := rig.marks.get(name):
        colour = colorsys.hsv_to_rgb(mark.hue / 360, mark.saturation, mark.value)
    shape, size = (solid.shape, solid.size) if solid else ("box" if turns else "cylinder", None)
    mesh = (np.array(solid.corners),) if solid else ()
    return Thing(name, shape, np.array(size or _STAND_IN_SIZE), colour, mesh=mesh)
