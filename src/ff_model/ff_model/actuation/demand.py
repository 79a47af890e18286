"""What the lower level asks of an arm in one period, and what every kind of arm answers."""

from typing import NamedTuple, Protocol

from ff_model.arrays import Floats
from ff_model.following.follower import Follower
from ff_model.following.hand_path import chase
from ff_model.skills.skill import Skill
from ff_model.skills.strides import HandPose, Strides


class Demand(NamedTuple):
    """The motion that is wanted in one period. Values are in the recordings' units.

    Attributes:
        rows: (3, channels), the values now and one and two periods on, in the taught scene.
        targets: The same, with each controlled channel's target in its column.
        steps: The fractional step of the behaviour for each row.
        speed: The plan's speed, relative to the lessons.
        skill: The behaviour.
        follower: Moves the motion to the things, if it follows them.
        grasping: Whether the arm is waiting for a gripper.
    """

    rows: Floats
    targets: Floats
    steps: list[float]
    speed: float
    skill: Skill
    follower: Follower | None
    grasping: bool

    def chase(self, command: HandPose, values: Floats) -> tuple[HandPose, float]:
        """The hand's next command along `rows` or `targets`, and the share of the motion made."""
        places, turns = self.skill.task.body.hand(values)
        now, then = (HandPose(places[i], None if turns is None else turns[i]) for i in (0, 1))
        strides = Strides(
            self.speed * self.skill.strides.length, self.speed * self.skill.strides.radians
        )
        if self.follower is None:
            return chase(command, now, then, strides, None)
        now = self.follower.target(now, self.steps[0])
        then = self.follower.target(then, self.steps[1])
        return chase(command, now, then, strides, self.follower.keep_out)


def part_of(values: Floats, share: float) -> Floats:
    """A new row, of `rows` or `targets` when a share of the period's motion is made."""
    return values[1].copy() if share == 1 else values[0] + share * (values[1] - values[0])


class ArmCommand(NamedTuple):
    """The share of the motion that was made, (3, channels) targets, and a (channels,) forecast."""

    share: float
    targets: Floats
    forecast: Floats


class Arm(Protocol):
    """How one kind of arm is commanded: by its joints, or by its hand's pose.

    `hand` is where the hand was last told to be, (3,), and `off` how far from there it is measured.
    """

    off: float

    @property
    def hand(self) -> Floats: ...

    @property
    def settled(self) -> bool:
        """Whether the command has caught up with the motion, and the arm with the command."""

    def join(self) -> None:
        """Another run begins."""

    def is_held(
        self, measured: Floats, hand: Floats, skill: Skill, follower: Follower | None, step: int
    ) -> bool:
        """Take a row of channels and the hand's place. Returns whether the arm does not follow."""

    def speed_share(self, follower: Follower | None, step: int, starting: bool) -> float:
        """The share of its speed at which the motion may go on. A primitive may be `starting`."""

    def out_of_reach(self, follower: Follower, step: int) -> str:
        """Why the arm cannot do what lies ahead, if it is known that it cannot."""

    def lead(self, demand: Demand) -> ArmCommand:
        """Make as much of a period's motion as the speeds allow."""
