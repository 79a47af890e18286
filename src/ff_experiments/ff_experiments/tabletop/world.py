"""A floating two-finger gripper above a table of things, in MuJoCo. Metres and radians."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import mujoco
import numpy as np

from ff_model.arrays import Floats

RATE = 10.0
HOME = (0.2, -0.05, 0.22)
OPEN = 0.08
CUBE = 0.04

_STEPS = 50
_POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")
_FREE = '<freejoint name="{name}"/>'


def _dish(radius: float) -> str:
    walls = "".join(
        f'<geom type="box" size=".004 {radius * 3 / 7} .02" euler="0 0 {a}" mass=".05" '
        f'pos="{radius * math.cos(a)} {radius * math.sin(a)} .02"/>'
        for a in np.arange(8) * math.pi / 4
    )
    return f'{_FREE}<geom type="cylinder" size="{radius} .001" mass=".2"/>{walls}'


# For each kind of thing: the height of its origin, and its joint and shapes.
_KINDS = {
    "cube": (CUBE / 2, _FREE + '<geom type="box" size=".02 .02 .02" mass=".05"/>'),
    "puck": (0.012, _FREE + '<geom type="cylinder" size=".03 .012" mass=".08"/>'),
    "bowl": (0.001, _dish(0.07)),
    "tray": (0.001, _dish(0.12)),
    "spot": (0.0, '<site size=".01"/>'),
    "drawer": (
        0.05,
        '<joint name="{name}" type="slide" axis="-1 0 0" range="0 .14" '
        'frictionloss="2" damping="5"/>'
        '<geom type="box" size=".015 .008 .015" mass=".3"/>',
    ),
}
_SCENE = """<mujoco><compiler angle="radian"/>
<option timestep=".002" integrator="implicitfast" cone="elliptic" impratio="10"/>
<default><geom friction=".5" solref=".006 1"/></default>
<worldbody><geom type="plane" size="2 2 .1"/>
<body name="hand" gravcomp="1">
<joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
<joint name="z" type="slide" axis="0 0 1"/><joint name="yaw" armature=".01"/>
<geom type="box" size=".012 .05 .008" pos="0 0 .058" mass=".5"/>
<body gravcomp="1"><joint name="left" type="slide" axis="0 1 0" range="0 .04" armature=".1"/>
<geom type="box" size=".008 .004 .03" pos="0 .004 .02" mass=".03" friction="1" condim="4"/></body>
<body gravcomp="1"><joint name="right" type="slide" axis="0 -1 0" range="0 .04" armature=".1"/>
<geom type="box" size=".008 .004 .03" pos="0 -.004 .02" mass=".03" friction="1" condim="4"/></body>
</body>{things}</worldbody>
<contact><exclude body1="hand" body2="world"/></contact>
<actuator><position joint="x" kp="600" kv="{kv}"/><position joint="y" kp="600" kv="{kv}"/>
<position joint="z" kp="600" kv="{kv}"/><position joint="yaw" kp="10" kv="1"/>
<position joint="left" kp="300" kv="30"/><position joint="right" kp="300" kv="30"/></actuator>
</mujoco>"""


class Thing(NamedTuple):
    """A thing of some kind, and where it stands: on the table, or `raised` by some metres."""

    kind: str
    x: float
    y: float
    yaw: float
    raised: float = 0.0


class Sensing(NamedTuple):
    """The noise of the things' places and turns, and whether the gripper hides what is in it."""

    noise: float = 0.001
    turn_noise: float = 0.015
    hides: bool = False


class World:
    """One gripper and some things, stepped one period at a time.

    `things` gives each name a kind and a place. The servos lag by `lag` seconds, and `rng` draws
    the start and the noise. The hand stays upright, and turns about the vertical.
    """

    cube = CUBE

    def __init__(
        self, things: Mapping[str, Thing], sensing: Sensing, lag: float, rng: np.random.Generator
    ) -> None:
        bodies = "".join(
            f'<body name="{name}" pos="{x} {y} {_KINDS[kind][0] + raised}" euler="0 0 {yaw}">'
            f"{_KINDS[kind][1].format(name=name)}</body>"
            for name, (kind, x, y, yaw, raised) in things.items()
        )
        self.model = mujoco.MjModel.from_xml_string(_SCENE.format(things=bodies, kv=600 * lag))
        self.data = mujoco.MjData(self.model)
        self.things, self._sensing, self._rng = things, sensing, rng
        self.data.qpos[:6] = self.data.ctrl[:] = (
            *(HOME + rng.uniform(-0.03, 0.03, 3)),
            0,
            OPEN / 2,
            OPEN / 2,
        )
        mujoco.mj_step(self.model, self.data, _STEPS)

    @property
    def hand(self) -> Floats:
        """The hand's x, y, z and yaw, and the gripper's opening."""
        return np.array([*self.data.qpos[:4], self.data.qpos[4] + self.data.qpos[5]])

    def place(self, name: str) -> Floats:
        return np.array(self.data.body(name).xpos)

    def yaw(self, name: str) -> float:
        """The heading of whichever of the thing's first two axes lies flatter."""
        axes = self.data.body(name).xmat.reshape(3, 3)
        x, y, _ = axes[:, int(abs(axes[2, 0]) > 0.7)]
        return math.atan2(y, x)

    def is_round(self, name: str) -> bool:
        return self.things[name].kind not in ("cube", "drawer")

    def shift(self, name: str, by: Floats) -> None:
        """Move a thing across the table, as a person would."""
        if self.things[name].kind in ("spot", "drawer"):
            self.model.body(name).pos[:2] += by
        else:
            self.data.joint(name).qpos[:2] += by
        mujoco.mj_forward(self.model, self.data)

    def set_down(self, name: str, place: Floats) -> None:
        """Put a thing on the table at x and y, as a person would."""
        self.data.joint(name).qpos[2] = _KINDS[self.things[name].kind][0]
        self.shift(name, place - self.place(name)[:2])

    def step(self, target: Floats) -> None:
        """Lead the servos over one period to a (5,) `target`: x, y, z, yaw and opening."""
        start, end = self.data.ctrl.copy(), np.array([*target[:4], target[4] / 2, target[4] / 2])
        for share in np.linspace(0.2, 1, 5):
            self.data.ctrl[:] = start + share * (end - start)
            mujoco.mj_step(self.model, self.data, _STEPS // 5)

    def observe(self) -> dict[str, float]:
        """Every sensed channel."""
        seen, (noise, turn_noise, hides) = channels_of(self.hand), self._sensing
        for name in self.things:
            quaternion = self.data.body(name).xquat.copy()
            mujoco.mju_quatIntegrate(quaternion, self._rng.normal(0, turn_noise, 3), 1)
            # A tracker gives either sign of a quaternion.
            pose = np.append(
                self.place(name) + self._rng.normal(0, noise, 3),
                np.roll(quaternion, -1) * self._rng.choice([-1, 1]),
            )
            hidden = hides and np.linalg.norm(self.place(name) - self.hand[:3]) < 0.035
            seen |= {
                f"{name}_{axis}": math.nan if hidden else value
                for axis, value in zip(_POSE, pose.tolist(), strict=True)
            }
        return seen


def channels_of(hand: Floats) -> dict[str, float]:
    """The named channels of a (5,) hand: x, y, z, yaw and opening."""
    x, y, z, yaw, opening = hand.tolist()
    pose = (x, y, z, 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
    return {**{f"hand_{axis}": v for axis, v in zip(_POSE, pose, strict=True)}, "gripper": opening}


def target_of(command: Mapping[str, float]) -> Floats:
    """The inverse of `channels_of`."""
    yaw = math.remainder(2 * math.atan2(command["hand_qz"], command["hand_qw"]), math.tau)
    return np.array(
        [command["hand_x"], command["hand_y"], command["hand_z"], yaw, command["gripper"]]
    )
