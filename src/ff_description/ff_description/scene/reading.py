"""Reading a scene file, and filling in what it leaves out."""

import math
import re
from dataclasses import replace
from itertools import combinations, cycle, product
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ff_description.chain import Floats
from ff_description.errors import DescriptionError
from ff_description.resources import shared_file
from ff_description.scene.camera import Camera
from ff_description.scene.entries import (
    ANGLES,
    COLOURS,
    LENGTHS,
    MASSES,
    PLAIN,
    Entries,
    Range,
    canonical,
)
from ff_description.scene.things import SHAPES, TOUCH, Colour, Thing, lowered, overlap, upright
from ff_description.text_yaml import load_as_text

TABLE_HALF_WIDTH = 1.5
"""The table reaches this many metres from the base, each way."""

_SUFFIX = ".scene.yaml"
_LARGEST_BYTES, _MOST_THINGS = 100_000, 30
_SCENE_KEYS = ("things", "obstacles", "camera", "table", "home", "reach")
_OBSTACLE_KEYS = ("shape", "size", "mesh", "at", "on", "yaw", "colour", "friction")
_THING_KEYS = (*_OBSTACLE_KEYS, "mass", "region")
_CAMERA_KEYS = ("at", "towards", "roll", "field_of_view", "size", "rate", "noise", "depth")
# These begin other channels' names.
_RESERVED = ("hand", "gripper", "command")

_PLACE = Range(-TABLE_HALF_WIDTH, TABLE_HALF_WIDTH, LENGTHS)
_THING_SIZE, _OBSTACLE_SIZE = Range(0.002, 0.6, LENGTHS), Range(0.002, 3, LENGTHS)
_TURN, _FRICTION = Range(-math.tau, math.tau, ANGLES), Range(0.01, 3, PLAIN)
_SIZES = {"box": [0.03], "cylinder": [0.03, 0.04], "bowl": [0.11, 0.03]}
# Colours that are further apart than this in red, green and blue are easily told apart.
_UNLIKE = 0.35
# In kg/m³ of the bounding box: wood, and a thin dish.
_DENSITY, _BOWL_DENSITY = 700.0, 400.0
# A thing with no place takes the first of these that is free. Small and large arms reach them.
_SPOTS = [
    (distance * math.cos(bearing), distance * math.sin(bearing))
    for distance in (0.25, 0.17, 0.33)
    for bearing in (0, 0.2, -0.2, 0.4, -0.4, 0.6, -0.6, 0.8, -0.8, 1, -1)
]
_SPOT_GAP, _REGION_HALF_WIDTH = 0.04, 0.06
# The camera faces the arm, so that the arm seldom stands between it and the things.
_CAMERA_DIRECTION, _LEAST_VIEW_RADIUS = np.array([0.5, 0, 0.866]), 0.2


def read_scene(name: str) -> dict[str, Any]:
    """The attributes of the Scene that a shipped name or a path stands for."""
    folder = shared_file("ff_description", "urdf")
    shipped = {path.name.removesuffix(_SUFFIX): path for path in folder.glob(f"*{_SUFFIX}")}
    path = shipped.get(name) or Path(name).expanduser()
    if not path.is_file():
        names = ", ".join(sorted(shipped))
        raise DescriptionError(f"The scene {name} is no file, and not one of {names}.")
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise ValueError(f"it has more than {_LARGEST_BYTES // 1000} kB")
        if not (given := load_as_text(path.read_bytes())):
            raise ValueError("it is empty. For a bare table, write `things: {}`")
        entries = Entries(given, _SCENE_KEYS, "")
        return {"name": path.stem.removesuffix(".scene"), **_scene(entries, path.parent)}
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        cause = " ".join(str(error).replace(' in "<byte string>",', " at").split())
        end = "" if cause.endswith("?") else "."
        raise DescriptionError(f"Cannot use the scene {name}: {cause}{end}") from error


def _scene(entries: Entries, folder: Path) -> dict[str, Any]:
    table = Entries(entries.get("table"), ("colour", "friction"), "table")
    friction = table.number("friction", _FRICTION, 0.5)
    obstacles, things = _named(entries, "obstacles"), _named(entries, "things")
    if twice := obstacles.keys() & things.keys():
        raise entries.error(f"{min(twice)} names both a thing and an obstacle")
    colours = dict.fromkeys(obstacles, COLOURS["grey"]) | _colours(things)
    given = obstacles | things
    shaped = {n: _shaped(n, given[n], n in things, colours[n], friction, folder) for n in given}
    placed = _placed(shaped, given)
    for first, second in combinations(placed.values(), 2):
        movable = first.name in things or second.name in things
        if movable and overlap(first.pieces_at(first.pose), second.pieces_at(second.pose)):
            raise entries.error(
                f"{first.name} and {second.name} overlap. Move one, or put it `on` the other"
            )

    regions = np.vstack([placed[name].region for name in things] or [np.array(_SPOTS[:1])])
    middle = (regions.min(axis=0) + regions.max(axis=0)) / 2
    home = entries.numbers("home", _PLACE, [2, 3], middle)
    near, far = entries.numbers("reach", Range(0, 3, LENGTHS), [2], [0, 3]).tolist()
    if near >= far:
        raise entries.error("reach must be the least distance, and then a greater one")
    radius = np.linalg.norm(regions - middle, axis=1).max()
    radius += max((placed[name].radius for name in things), default=0)
    return {
        "things": {name: placed[name] for name in things},
        "obstacles": {name: placed[name] for name in obstacles},
        "camera": _camera(Entries(entries.get("camera"), _CAMERA_KEYS, "camera"), middle, radius),
        "table_colour": table.colour("colour", (0.82, 0.80, 0.76)),
        "friction": friction,
        "reach": (near, far),
        "home": tuple(home[:2].tolist()),
        "hand_height": float(home[2]) if len(home) == 3 else 0.1,
        "home_is_given": "home" in entries,
    }


def _named(entries: Entries, group: str) -> dict[str, Entries]:
    given = entries.get(group) or {}
    if not isinstance(given, dict):
        raise entries.error(f"{group} must have a line for each, as in `cube: {{at: [0.2, 0]}}`")
    if len(given) > _MOST_THINGS:
        raise entries.error(f"it has {len(given)} {group}, and the most is {_MOST_THINGS}")
    for name in given:
        if not re.fullmatch(r"\w+(?:[ -]\w+)*", name) or name.lower() in _RESERVED:
            raise entries.error(f"{name!r:.40} cannot be a name, since channels are named after it")
    keys = _THING_KEYS if group == "things" else _OBSTACLE_KEYS
    return {name: Entries(each, keys, name) for name, each in given.items()}


def _hinted(name: str, known: Any) -> str:
    """The word of a name such as `red_bowl` that is among `known`, or nothing."""
    return next((canonical(w) for w in re.findall(r"[^\W\d_]+", name) if canonical(w) in known), "")


def _colours(things: dict[str, Entries]) -> dict[str, Colour]:
    """Each thing's own colour, the one in its name, or one that no other has."""
    own = {
        name: entries.colour("colour", COLOURS[_hinted(name, COLOURS) or "grey"])
        for name, entries in things.items()
        if "colour" in entries or _hinted(name, COLOURS)
    }
    unlike = [c for c in COLOURS.values() if all(math.dist(c, o) > _UNLIKE for o in own.values())]
    spare = cycle(unlike or COLOURS.values())
    return {name: own.get(name) or next(spare) for name in things}


def _shaped(
    name: str, entries: Entries, movable: bool, colour: Colour, friction: float, folder: Path
) -> Thing:
    """The thing at the origin."""
    allowed = _THING_SIZE if movable else _OBSTACLE_SIZE
    likely = "mesh" if "mesh" in entries else _hinted(name, _SIZES) or "box"
    shape, mesh = entries.choice("shape", SHAPES, likely), ()
    if (shape == "mesh") != ("mesh" in entries):
        raise entries.error("the shape mesh and the entry `mesh: FILE` go together")
    if shape == "mesh":
        mesh, size = _mesh(entries, allowed, folder)
    elif shape == "box":
        size = entries.numbers("size", allowed, [1, 3], _SIZES[shape]) * np.ones(3)
    else:
        width, *height = entries.numbers("size", allowed, [1, 2], _SIZES[shape])
        size = np.array([width, width, *(height or [width * _SIZES[shape][1] / _SIZES[shape][0]])])
    density = _BOWL_DENSITY if shape == "bowl" else _DENSITY
    mass = entries.number("mass", Range(0.001, 20, MASSES), max(0.001, density * math.prod(size)))
    colour = entries.colour("colour", colour)
    friction = entries.number("friction", _FRICTION, friction)
    return Thing(name, shape, size, colour, mass=mass, friction=friction, mesh=mesh)


def _mesh(entries: Entries, allowed: Range, folder: Path) -> tuple[Any, Floats]:
    """The pieces about the centre of their bounding box, and its size."""
    from ff_description.scene.meshes import convex_pieces, read_triangles

    triangles = read_triangles(folder / Path(entries.text("mesh")).expanduser())
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    longest = (high - low).max()
    if "size" not in entries and not allowed.low <= longest <= allowed.high:
        raise entries.error(f"the mesh is {longest:g} m long. Give its longest side as `size`")
    scale = entries.number("size", allowed, longest) / longest
    return convex_pieces(scale * (triangles - (low + high) / 2)), scale * (high - low)


def _placed(shaped: dict[str, Thing], given: dict[str, Entries]) -> dict[str, Thing]:
    """Those with a place come first, so that the others keep clear of them."""
    placed: dict[str, Thing] = {}
    supports = {entries.text("on") for entries in given.values()}
    waiting = sorted(shaped, key=lambda name: "at" not in given[name])
    while waiting:
        name = next((n for n in waiting if given[n].text("on") in ("", *placed)), None)
        if name is None:
            entries = given[waiting[0]]
            others = ", ".join(placed) or "none"
            raise entries.error(f"`on` is {entries.text('on')}, but what can bear it is: {others}")
        waiting.remove(name)
        thing, entries = shaped[name], given[name]
        pose = _pose(thing, entries, placed)
        # Trials leave a stack as it is.
        stacked = name in supports or pose[2, 3] > thing.size[2] / 2 + TOUCH
        near = pose[:2, 3] + np.array([[-1], [1]]) * (0 if stacked else _REGION_HALF_WIDTH)
        spans = Entries(entries.get("region"), ("x", "y"), f"the region of {name}")
        region = [spans.numbers(axis, _PLACE, [2], near[:, i]) for i, axis in enumerate("xy")]
        placed[name] = replace(thing, pose=pose, region=np.sort(region).T)
    return placed


def _pose(thing: Thing, entries: Entries, placed: dict[str, Thing]) -> Floats:
    support = placed.get(entries.text("on"))
    if support or "at" in entries:
        at = entries.numbers(
            "at", _PLACE, [2] if support else [2, 3], support and support.place[:2]
        )
    else:
        at = _free_spot(thing, entries, placed)
    pose = upright([*at, 0][:3], entries.number("yaw", _TURN, 0))
    if len(at) == 3:
        if at[2] < thing.size[2] / 2 - TOUCH:
            raise entries.error(
                f"z is the height of its centre, and at {at[2]:g} m it is in the table. "
                "Leave z out to stand it on the table"
            )
        return pose
    pose = lowered(thing, pose, support.pieces_at(support.pose) if support else [])
    if support and pose[2, 3] < thing.size[2] / 2 + TOUCH:
        raise entries.error(f"`at` is not above {support.name}, which it should be on")
    return pose


def _free_spot(thing: Thing, entries: Entries, placed: dict[str, Thing]) -> Floats:
    for gap, spot in product([_SPOT_GAP, TOUCH], np.array(_SPOTS)):
        if all(each.distance(each.pose, spot) >= thing.radius + gap for each in placed.values()):
            return np.array(spot)
    raise entries.error("`at` is needed, since no place in front of the arm is free")


def _camera(entries: Entries, middle: Floats, radius: float) -> Camera:
    """By default it shows all that is within `radius` metres of x and y of the `middle`."""
    view = entries.number("field_of_view", Range(0.1, 2.6, ANGLES), Camera.field_of_view)
    width, height = entries.numbers("size", Range(32, 1920, PLAIN), [2], Camera.size).astype(int)
    towards = np.append(entries.numbers("towards", _PLACE, [2, 3], middle), 0)[:3]
    distance = max(radius, _LEAST_VIEW_RADIUS) / math.tan(view / 2) * max(1, width / height)
    at = entries.numbers("at", Range(-5, 5, LENGTHS), [3], towards + distance * _CAMERA_DIRECTION)
    if at[2] <= 0 or np.allclose(at, towards):
        raise entries.error("`at` must be above the table, and away from what it looks `towards`")
    return Camera.looking(
        at,
        towards,
        entries.number("roll", _TURN, 0),
        size=(int(width), int(height)),
        field_of_view=view,
        rate=entries.number("rate", Range(1, 50, {"hz": 1}), Camera.rate),
        noise=entries.number("noise", Range(0, 0.2, PLAIN), Camera.noise),
        depth=entries.flag("depth"),
    )
