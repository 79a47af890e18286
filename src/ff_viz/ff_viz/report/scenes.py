"""Each primitive on the table: the arm and the things where it ends, its path, and its frame."""

import base64
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from ff_description.scene import Thing
from ff_model.data import rotations
from ff_model.data.channels import ABSENT
from ff_model.errors import InputError
from ff_model.model import Model
from ff_viz.colours import primitive_colour, rgb
from ff_viz.table.frames import AXIS_COLOURS, PrimitiveFrame, primitive_frames
from ff_viz.table.picture import Orbit, TablePicture, draw_lines, pixels_of
from ff_viz.table.state import TableState, arm_positions, shape_of
from vision_tracker.rig.rig import Rig
from vision_tracker.rig.rig_file import parse_rig

_SIZE = (440, 330)
_JPEG_QUALITY = 88


class PrimitiveScene(NamedTuple):
    """`frames` names the things that its uses follow, where "" is none.

    `picture` is a data URL, and `widths` are the metres between the fingers at its start and end.
    Both are of its first use, and are empty if the model has no robot, or no gripper.
    """

    frames: list[str]
    picture: str = ""
    widths: tuple[float, ...] = ()


def shapes(model: Model) -> dict[str, Thing]:
    """The model's things, as its rig describes them."""
    rig = Rig()
    with suppress(InputError):
        rig = parse_rig(model.rig) if model.rig else rig
    return {t.name: shape_of(t.name, len(t.quaternion) > 0, rig) for t in model.body.roles.things}


def primitive_scenes(model: Model) -> dict[int, PrimitiveScene]:
    """Those of the primitives that some behaviour uses, but for motor programs."""
    uses: dict[int, list[tuple[str, int, PrimitiveFrame]]] = defaultdict(list)
    for name in model.behaviours:
        frames = primitive_frames(model, name)
        for start, frame in zip([0, *(each.step for each in frames)], frames, strict=False):
            if frame.primitive not in model.programs:
                uses[frame.primitive].append((name, start, frame))
    things, picture, scenes = shapes(model), TablePicture(), {}
    for primitive, own in uses.items():
        scene = PrimitiveScene(list(dict.fromkeys(frame.thing for *_, frame in own)))
        if model.body.robot is not None:
            name, start, frame = own[0]
            states = [_state(model, name, step, things) for step in (start, frame.step)]
            widths = tuple(each.width for each in states if each.width is not None)
            drawn = _draw(picture, states[1], model, name, start, frame)
            scene = scene._replace(picture=drawn, widths=widths)
        scenes[primitive] = scene
    return scenes


def _state(model: Model, behaviour: str, step: int, things: dict[str, Thing]) -> TableState:
    """The table at a step of a behaviour. Things that were never seen are left out."""
    skill, body, poses = model.skill(behaviour), model.body, {}
    paths, values = skill.task.paths, dict(zip(model.channels, skill.rollout[step], strict=True))
    for column in body.roles.grippers[:1]:
        # What was measured shows the fingers round a thing, where their target is closed.
        values[model.channels[column]] = skill.grips[step]
    for index, columns in enumerate(body.roles.things):
        if paths.seen[index].any():
            place = (paths.places[index, step] - body.origin)[: 2 + (columns.position[2] != ABSENT)]
            pose = poses[columns.name] = things[columns.name].pose_at(place.tolist())
            turns = paths.turns[index]
            pose[:3, :3] = rotations.IDENTITY if turns is None else turns[step]
    shown = {name: things[name] for name in poses}
    return TableState(body.robot, *arm_positions(body.robot, values), shown, poses)


def _draw(
    table: TablePicture,
    state: TableState,
    model: Model,
    behaviour: str,
    start: int,
    frame: PrimitiveFrame,
) -> str:
    """All primitives of a behaviour are seen from one place, so that they can be compared."""
    origin = model.body.origin
    hand = model.skill(behaviour).task.paths.hand - origin
    camera = Orbit.over(np.vstack([hand, hand * [1, 1, 0]])).camera(_SIZE)
    picture, path = table.draw(state, camera), hand[None, start : frame.step + 1]
    lines = [(path, "#333333", 4), (path, primitive_colour(frame.primitive), 2)]
    if frame.thing:
        axes = frame.axes[:, None] - origin
        lines += [(axis, colour, 2) for axis, colour in zip(axes, AXIS_COLOURS, strict=True)]
    for points, colour, width in lines:
        draw_lines(picture, pixels_of(camera, points), [255 * each for each in rgb(colour)], width)
    packed = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1]
    return "data:image/jpeg;base64," + base64.b64encode(packed.tobytes()).decode()
