"""The subcommands that tell the tracker how to find a thing."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ff_bringup.commands.calibration.shared import (
    ask_for_clicks,
    image_argument,
    output_option,
    rig_so_far,
    save_rig,
)
from ff_bringup.commands.common import options
from ff_bringup.commands.common.connection import connected
from ff_bringup.commands.common.output import say
from ff_model.errors import InputError

if TYPE_CHECKING:
    from vision_tracker.images import ColourImage
    from vision_tracker.rig.rig import Rig


@click.command()
@click.argument("name")
@image_argument
@click.option(
    "--at", metavar="X,Y", type=options.Numbers(2), help="A pixel of the mark, instead of a click."
)
@click.option(
    "--size",
    metavar="M[,M[,M]]",
    type=options.Numbers(1, 2, 3),
    help="For its height and turn: a cube's side; a diameter and a height; or a box's three sides.",
)
@click.option("--bowl", is_flag=True, help="The diameter and the height are not a cylinder's.")
@click.option("--scene", metavar="FILE", help="Take its shape from a scene, instead of --size.")
@output_option
@options.namespace
def colour(
    name: str,
    image: Path | None,
    at: tuple[float, float] | None,
    size: tuple[float, ...] | None,
    bowl: bool,
    scene: str | None,
    output: Path,
    namespace: str,
) -> None:
    """Learn the colour of NAME from one point, in IMAGE or else in the live camera."""
    from vision_tracker.detectors.colour_calibration import learn_mark, rival_of

    rig = _with_shape(rig_so_far(output), name, size, bowl, scene)
    frame = _frame(image, namespace, rig, output)
    at = at or ask_for_clicks(frame, {name: f"Click on the mark {name}."}, "--at")[0]
    mark = learn_mark(frame, at)
    save_rig(replace(rig, marks=rig.marks | {name: mark}, image_size=frame.size), output)
    say(f"Wrote {name} to {output}: a hue of {mark.hue:.0f} degrees, {mark.area:.0f} pixels.")
    if rival := rival_of(frame, mark, at):
        where = "{:.0f},{:.0f}".format(*rival.centre)
        say(f"A patch of that colour and size, at {where}, may be tracked instead. Cover it.")


def _with_shape(
    rig: "Rig", name: str, size: tuple[float, ...] | None, bowl: bool, scene: str | None
) -> "Rig":
    """The rig with a thing's shape. Its colour is a stand-in, until that is learnt."""
    from ff_description.scene import Scene
    from vision_tracker.rig.rig import Mark
    from vision_tracker.rig.things import Solid, platforms_of

    if bowl and len(size or ()) != 2:
        raise InputError("--bowl needs a --size of two numbers: the diameter and the height.")
    if size and scene:
        raise InputError("Give either --size or --scene.")
    if name not in rig.marks:
        rig = _without(rig, name)
    rig = replace(rig, marks={**rig.marks, name: Mark(0, 1, 1, 1)})
    if scene:
        table = Scene.load(scene)
        solid, rig = Solid.of(table.thing(name)), replace(rig, platforms=platforms_of(table))
    elif size and len(size) == 2:
        solid = Solid("bowl" if bowl else "cylinder", (size[0], *size))
    elif size:
        solid = Solid("box", size * (3 // len(size)))
    else:
        return rig
    return replace(rig, solids=rig.solids | {name: solid})


@click.command()
@click.argument("name")
@image_argument
@click.option(
    "--side",
    metavar="M",
    type=options.Positive(0.003, 2),
    required=True,
    help="Of its black square.",
)
@click.option(
    "--above",
    metavar="M",
    type=click.FloatRange(-1, 1),
    default=0.0,
    help="How far it is above the thing's centre.",
)
@click.option("--family", help="Such as 4x4_50 or apriltag_36h11. By default, what is seen.")
@click.option("--id", "number", type=int, help="Its number. By default, what is seen.")
@output_option
@options.namespace
def marker(
    name: str,
    image: Path | None,
    side: float,
    above: float,
    family: str | None,
    number: int | None,
    output: Path,
    namespace: str,
) -> None:
    """Track NAME by the ArUco or AprilTag marker that is new in IMAGE, or in the live camera."""
    from vision_tracker.poses.markers import only_marker
    from vision_tracker.rig.things import Marker

    rig = _without(rig_so_far(output), name)
    if (family is None) != (number is None):
        raise InputError("Give both --family and --id, or neither.")
    if family is None or number is None:
        frame = _frame(image, namespace, rig, output)
        family, number = only_marker(frame, rig.markers.values())
        rig = replace(rig, image_size=frame.size)
    found = Marker(family.lower().removeprefix("dict_"), number, side, above)
    save_rig(replace(rig, markers=rig.markers | {name: found}), output)
    say(f"Wrote {name} to {output}: the marker {number} of {found.family}.")


@click.command()
@click.argument("name")
@click.argument("pose_topic", metavar="TOPIC")
@output_option
def topic(name: str, pose_topic: str, output: Path) -> None:
    """Take the pose of NAME from another tracker's PoseStamped TOPIC."""
    rig = _without(rig_so_far(output), name)
    save_rig(replace(rig, topics=rig.topics | {name: pose_topic}), output)
    say(f"Wrote {name} to {output}: the poses on {pose_topic}.")


def _without(rig: "Rig", name: str) -> "Rig":
    """The rig without any thing of this name, which must be one that a thing may have."""
    if not name.strip() or "," in name:
        raise InputError("A mark needs a name, without commas.")
    return rig.without(name)


def _frame(image: Path | None, namespace: str, rig: "Rig", output: Path) -> "ColourImage":
    """An image that suits the rig: from the file, or else from the live camera."""
    from ff_teaching.calibration.live_camera import LiveCamera
    from vision_tracker.images import read_image

    if image is not None:
        frame = read_image(image)
    else:
        with connected(namespace) as client:
            frame = LiveCamera(client).next_frame()
    try:
        rig.require_size(frame.size)
    except InputError as error:
        raise InputError(f"Cannot add to {output}: {error}.") from error
    return frame
