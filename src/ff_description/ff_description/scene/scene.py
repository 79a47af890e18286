"""The scene that the simulators build, and that the tracker and the safety layer know."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ff_description.chain import Floats
from ff_description.errors import DescriptionError
from ff_description.scene.camera import Camera
from ff_description.scene.reading import read_scene
from ff_description.scene.things import Colour, Thing, lowered, upright

_SCATTER_TRIES = 2000


@dataclass(frozen=True, eq=False)
class Scene:
    """Metres, radians and kilograms, in the arm's base frame. The table's top is at z = 0."""

    name: str
    things: dict[str, Thing]
    """What can be moved, by name."""
    obstacles: dict[str, Thing]
    """What is fixed, by name."""
    camera: Camera
    table_colour: Colour
    friction: float
    """The table's."""
    reach: tuple[float, float]
    """Trials place things between these distances from the base."""
    home: tuple[float, float]
    """x and y of where the hand would rest. `home_pose` finds where it can."""
    hand_height: float
    """The hand's height at home, and when it is guided by x and y alone."""
    home_is_given: bool
    """Whether the file chose the home, which then holds even if the arm hides things there."""
    hand_mark_radius: float = 0.007
    hand_mark_colour: Colour = (0.1, 0.75, 0.2)
    """The mark on the paddle of the shipped arms that have no gripper."""

    @classmethod
    def load(cls, name_or_path: str | Path = "", gripper: bool = False) -> "Scene":
        """A shipped scene or a YAML file. Raises DescriptionError with the cause.

        With no name, it is `bowl` for an arm that has a `gripper`, and otherwise `puck`.
        """
        return cls(**read_scene(str(name_or_path) or ("bowl" if gripper else "puck")))

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> "Scene":
        """The inverse of `fields`. Raises TypeError or LookupError if they describe no scene."""

        def typed(entries: Mapping[str, Any]) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in entries.items()}

        def thing(entries: Mapping[str, Any]) -> Thing:
            arrays = {key: np.array(entries[key]) for key in ("size", "pose", "region")}
            mesh = tuple(map(np.array, entries["mesh"]))
            return Thing(**typed({**entries, **arrays, "mesh": mesh}))

        camera = Camera(**typed({**fields["camera"], "pose": np.array(fields["camera"]["pose"])}))
        groups = {
            group: {name: thing(entries) for name, entries in fields[group].items()}
            for group in ("things", "obstacles")
        }
        return cls(**typed({**fields, **groups, "camera": camera}))

    def fields(self) -> dict[str, Any]:
        """Plain data, as JSON holds it."""
        return dict(_plain(asdict(self)))

    @property
    def poses(self) -> dict[str, Floats]:
        """The (4, 4) pose in which each thing starts."""
        return {name: thing.pose for name, thing in self.things.items()}

    def thing(self, name: str = "") -> Thing:
        """A thing by its name, or the first. Raises DescriptionError with the valid names."""
        if found := self.things.get(name or next(iter(self.things), "")):
            return found
        known = ", ".join(self.things) or "none"
        raise DescriptionError(f"The scene has no thing {name!r}. It has: {known}.")

    def rested(
        self, name: str, place: ArrayLike, yaw: float, others: Mapping[str, Floats]
    ) -> Floats:
        """The (4, 4) pose of a thing that is put down upright at x and y, on or in what is there.

        `others` has the (4, 4) poses of the things that are on the table.
        """
        thing = self.thing(name)
        below = [each.pieces_at(each.pose) for each in self.obstacles.values()]
        below += [self.things[n].pieces_at(pose) for n, pose in others.items() if n != thing.name]
        pose = upright([*np.asarray(place)[:2], 0], yaw)
        return lowered(thing, pose, [piece for pieces in below for piece in pieces])

    def scatter(self, rng: np.random.Generator, gap: float = 0.04) -> dict[str, Floats]:
        """A fresh (4, 4) pose for each thing: in its region and the reach, and turned at random.

        `gap` metres stay free round each, for the fingers. A thing whose region is a point stays.
        """
        free = [thing for thing in self.things.values() if np.ptp(thing.region, axis=0).any()]
        fixed = [t for t in (*self.things.values(), *self.obstacles.values()) if t not in free]
        for _ in range(_SCATTER_TRIES):
            placed = {thing: thing.pose for thing in fixed}
            for thing in free:
                place = np.append(rng.uniform(*thing.region), thing.place[2])
                bottom = place[2] - thing.size[2] / 2
                room = [
                    other.distance(pose, place) - thing.radius
                    for other, pose in placed.items()
                    if pose[2, 3] + other.size[2] / 2 > bottom + 1e-3
                ]
                in_reach = self.reach[0] <= math.hypot(*place[:2]) <= self.reach[1]
                if min(room, default=gap) < gap or not in_reach:
                    break
                placed[thing] = upright(place, rng.uniform(-math.pi, math.pi))
            else:
                return {name: placed[thing] for name, thing in self.things.items()}
        raise DescriptionError(
            f"The things of the scene {self.name} do not fit into their regions "
            f"with {gap:g} m between them. Give them a larger `region`."
        )


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
