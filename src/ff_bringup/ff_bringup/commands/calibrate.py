"""The subcommands that make a rig file, and try it on an image."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arm_driver.arms.registry import SIMULATORS
from ff_bringup.commands.common import options
from ff_bringup.commands.common.connection import connected
from ff_bringup.commands.common.output import print_csv, say, say_waiting
from ff_model.errors import InputError, listing

if TYPE_CHECKING:
    from vision_tracker.images import ColourImage
    from vision_tracker.rig.homography import TableHomography
    from vision_tracker.rig.lens import Lens
    from vision_tracker.rig.rig import Rig

_CAMERA_SECONDS = 3.0

_image = click.argument("image", type=options.PATH, required=False)
_output = click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=options.PATH,
    default="rig.yaml",
    show_default=True,
    help="The rig file. The rest of what it holds is kept.",
)
_camera_info = click.option(
    "--camera-info",
    metavar="FILE",
    type=options.PATH,
    help="The lens, as ROS's camera calibration writes it. By default the topic camera_info.",
)
_yes = click.option("--yes", is_flag=True, help="Confirm now that a real arm may move.")


@click.group()
def calibrate() -> None:
    """Teach the tracker a camera: how the things look, and where its pixels are."""


@calibrate.command()
@click.argument("name")
@_image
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
@_output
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

    rig = _shaped(_rig_so_far(output), name, size, bowl, scene)
    frame = _frame(image, namespace, rig, output)
    at = at or _clicks(frame, {name: f"Click on the mark {name}."}, "--at")[0]
    mark = learn_mark(frame, at)
    _write(replace(rig, marks=rig.marks | {name: mark}, image_size=frame.size), output)
    say(f"Wrote {name} to {output}: a hue of {mark.hue:.0f} degrees, {mark.area:.0f} pixels.")
    if rival := rival_of(frame, mark, at):
        where = "{:.0f},{:.0f}".format(*rival.centre)
        say(f"A patch of that colour and size, at {where}, may be tracked instead. Cover it.")


def _shaped(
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
        rig = _cleared(rig, name)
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


@calibrate.command()
@click.argument("name")
@_image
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
@_output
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

    rig = _cleared(_rig_so_far(output), name)
    if (family is None) != (number is None):
        raise InputError("Give both --family and --id, or neither.")
    if family is None or number is None:
        frame = _frame(image, namespace, rig, output)
        family, number = only_marker(frame, rig.markers.values())
        rig = replace(rig, image_size=frame.size)
    found = Marker(family.lower().removeprefix("dict_"), number, side, above)
    _write(replace(rig, markers=rig.markers | {name: found}), output)
    say(f"Wrote {name} to {output}: the marker {number} of {found.family}.")


@calibrate.command()
@click.argument("name")
@click.argument("pose_topic", metavar="TOPIC")
@_output
def topic(name: str, pose_topic: str, output: Path) -> None:
    """Take the pose of NAME from another tracker's PoseStamped TOPIC."""
    rig = _cleared(_rig_so_far(output), name)
    _write(replace(rig, topics=rig.topics | {name: pose_topic}), output)
    say(f"Wrote {name} to {output}: the poses on {pose_topic}.")


@calibrate.command()
@click.argument("name")
@click.option("--held", is_flag=True, help="The hand holds it already, or it is fixed at its tip.")
@_camera_info
@_yes
@_output
@options.namespace
def camera(
    name: str, held: bool, camera_info: Path | None, yes: bool, output: Path, namespace: str
) -> None:
    """Find where the camera is, at any slant, as the arm carries the thing NAME about."""
    from ff_teaching.calibration.camera_survey import CameraSurvey
    from ff_teaching.calibration.live_camera import LiveCamera, running_rig
    from vision_tracker.rig.rig_file import read_lens

    rig = _rig_so_far(output)
    lens, lens_size = read_lens(camera_info) if camera_info else (None, None)
    with connected(namespace) as client:
        simulated = client.arm_state().arm in SIMULATORS
        rig = rig if rig.dimensions else running_rig(client)
        if name not in (known := [*rig.marks, *rig.markers]):
            raise InputError(
                f"The rig has no thing {name}, only: {listing(known)}. "
                f"Run ffmodel calibrate colour {name} --size ... first."
            )
        if not (simulated or held or sys.stdin.isatty()):
            raise InputError(
                f"Run this in a terminal, or close the hand on {name} and give --held."
            )
        live = LiveCamera(client)
        size = live.next_frame().size
        if lens_size not in (None, size):
            raise InputError(f"{camera_info} is for images of another size, {lens_size}.")
        # A lens with no distortion may be only what an earlier run of this found.
        kept = rig.lens if rig.lens and rig.lens.distorts and rig.image_size == size else None
        survey = CameraSurvey(client, live, rig, name, held)
        say(f"The hand will carry {name} over the table.")
        _confirm_motion(simulated or yes)
        found, miss = survey.run(lens or live.lens() or kept, say, _confirm)
        found = replace(found, frame=live.image.header.frame_id)
    _write(replace(rig, camera=found, table=found.table(size), image_size=size), output)
    place = "{:.3f}, {:.3f}, {:.3f}".format(*found.position)
    say(f"Wrote the camera to {output}: it is at {place} m, and fits within {1000 * miss:.1f} mm.")


@calibrate.command()
@_image
@click.option(
    "--point",
    "points",
    metavar="[COLUMN,ROW,]X,Y",
    type=options.Numbers(2, 4),
    multiple=True,
    help="A pixel, and its metres from the arm's base. Without the pixel, click it. Give 4+.",
)
@_camera_info
@click.option("--mark", default="hand", show_default=True, help="The mark above the hand's tip.")
@click.option(
    "--height",
    metavar="M",
    type=options.Positive(0.001, 1),
    help="The hand's height as it moves. By default its present one.",
)
@_yes
@_output
@options.namespace
def table(
    image: Path | None,
    points: tuple[tuple[float, ...], ...],
    camera_info: Path | None,
    mark: str,
    height: float | None,
    yes: bool,
    output: Path,
    namespace: str,
) -> None:
    """Map pixels to metres: from points, or without any by moving the arm's own hand mark."""
    from vision_tracker.rig.camera import PinholeCamera
    from vision_tracker.rig.rig_file import read_lens

    rig = _rig_so_far(output)
    lens, size = read_lens(camera_info) if camera_info else (None, None)
    if points:
        mapped = _from_points(points, image, namespace, lens, size or rig.image_size)
    elif image is not None:
        raise InputError("An image needs four or more of --point.")
    else:
        rig, mapped = _from_the_arm(rig, mark, height, yes, namespace, lens)
    if size not in (None, mapped.image_size):
        raise InputError(f"{camera_info} is for images of another size, {size}.")
    if rig.table is not None:
        mapped = mapped.with_lens_of(rig.table)
    # The points lie on the table, but the hand's mark moves above it.
    posed = points and (rig.solids or rig.markers or rig.topics)
    found = (
        PinholeCamera.of_table(mapped, rig.camera.frame if rig.camera else "") if posed else None
    )
    _write(replace(rig, table=mapped, camera=found), output)
    fit = f", which fit within {1000 * mapped.errors.max():.1f} mm" * (len(mapped.pixels) > 4)
    distortion = ", and the lens's distortion" if mapped.lens and mapped.lens.distorts else ""
    say(f"Wrote the table to {output}: {len(mapped.pixels)} points{fit}{distortion}.")
    if mapped.mirrored:
        say("Its x and y are as in a mirror. Seen from above, y must be to the left of x.")


def _from_points(
    points: Sequence[tuple[float, ...]],
    image: Path | None,
    namespace: str,
    lens: "Lens | None",
    size: tuple[int, int] | None,
) -> "TableHomography":
    import numpy as np

    from ff_ros.client.graph_client import PATIENCE, GraphError
    from ff_teaching.calibration.live_camera import LiveCamera
    from vision_tracker.images import read_image
    from vision_tracker.rig.homography import TableHomography

    if len(points) < 4 or len({len(point) for point in points}) > 1:
        raise InputError(
            "Give four or more of --point, either all with their pixel or all without."
        )
    needs_frame = size is None or len(points[0]) == 2
    frame = read_image(image) if image else None
    if frame is None:
        with connected(namespace) as client:
            camera = LiveCamera(client)
            try:
                frame = camera.next_frame(PATIENCE if needs_frame else _CAMERA_SECONDS)
                lens = lens or camera.lens()
            except GraphError:
                if needs_frame:
                    raise
    size = frame.size if frame else size
    assert size is not None
    pixels = [point[:2] for point in points]
    if frame is not None and len(points[0]) == 2:
        asked = {
            f"{x:g}, {y:g}": f"Click the point at x = {x:g} m, y = {y:g} m." for x, y in points
        }
        pixels = list(_clicks(frame, asked, "each --point's pixel"))
    if not ((np.array(pixels) >= -0.5) & (np.array(pixels) <= size)).all():
        raise InputError("A --point is outside the image of {} x {} pixels.".format(*size))
    try:
        return TableHomography(
            size, np.array(pixels), np.array([point[-2:] for point in points]), lens
        )
    except InputError as error:
        raise InputError(f"Cannot use those points: {error}.") from error


def _from_the_arm(
    rig: "Rig", mark: str, height: float | None, yes: bool, namespace: str, lens: "Lens | None"
) -> tuple["Rig", "TableHomography"]:
    from ff_teaching.calibration.live_camera import LiveCamera, running_rig
    from ff_teaching.calibration.table_survey import Survey

    with connected(namespace) as client:
        simulated = client.arm_state().arm in SIMULATORS
        rig = rig if rig.marks else running_rig(client)
        if mark not in rig.marks:
            raise InputError(
                f"The rig has no mark {mark}, only: {listing(rig.marks)}. "
                f"Run ffmodel calibrate colour {mark} first, or else ffmodel calibrate camera."
            )
        camera = LiveCamera(client)
        camera.next_frame()
        survey = Survey(client, camera, height)
        say(f"The hand will sweep over the table, {1000 * survey.height:.0f} mm high.")
        _confirm_motion(simulated or yes)
        return rig, survey.run(rig.marks[mark], lens or camera.lens(), say)


def _confirm_motion(confirmed: bool) -> None:
    if not (confirmed or sys.stdin.isatty()):
        raise InputError("Clear the table, and confirm with --yes that the arm may move.")
    if not confirmed:
        _confirm("Is the table clear?")


def _confirm(question: str) -> None:
    click.confirm(question, abort=True, err=True)


def _cleared(rig: "Rig", name: str) -> "Rig":
    """The rig with room for a thing of this name."""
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


def _write(rig: "Rig", path: Path) -> None:
    from vision_tracker.rig.rig_file import write_rig

    write_rig(rig, path)
    if rig.camera is None and (rig.solids or rig.markers):
        click.get_current_context().call_on_close(
            lambda: say("For heights and turns, run ffmodel calibrate camera too.")
        )


def _rig_so_far(path: Path) -> "Rig":
    """A file that is no rig is refused. Other writers wait until this command ends."""
    from ff_model.io.files import locked
    from vision_tracker.rig.rig import Rig
    from vision_tracker.rig.rig_file import read_rig

    click.get_current_context().with_resource(locked(path, partial(say_waiting, path)))
    return read_rig(path) if path.exists() and path.stat().st_size else Rig()


def _clicks(
    frame: "ColourImage", questions: dict[str, str], instead: str
) -> list[tuple[float, float]]:
    """A click for each question. Earlier ones stay marked with their keys."""
    try:
        from ff_viz.widgets.view_window import ViewWindow

        window = ViewWindow("ffmodel calibrate")
    except InputError as error:
        raise InputError(f"{error} Or give {instead}.") from error
    clicks: dict[str, tuple[float, float]] = {}
    for label, question in questions.items():
        clicks[label] = window.ask_for_click(question, frame, clicks)
    window.close()
    return list(clicks.values())


@click.command()
@click.argument("image", type=options.PATH)
@click.option(
    "--colours", "--rig", metavar="FILE", type=options.PATH, required=True, help="The rig file."
)
@click.option("--poses", is_flag=True, help="Print metres and quaternions, instead of pixels.")
def track(image: Path, colours: Path, poses: bool) -> None:
    """Print the pixel, or the pose, of each thing that is seen in an image."""
    from ff_ros.topics.channels import AXES
    from vision_tracker.images import read_image
    from vision_tracker.rig.rig_file import read_rig
    from vision_tracker.tracker import MarkTracker

    rig, frame = read_rig(colours), read_image(image)
    if poses and rig.table is None:
        raise InputError(f"{colours} has no metres. Run ffmodel calibrate camera.")
    if not poses and frame.size != rig.image_size:
        rig = replace(rig, table=None, camera=None)
    try:
        blobs, rows = MarkTracker(rig).track(frame)
    except InputError as error:
        raise InputError(f"Cannot use {image}: {error}.") from error
    axes, digits = (AXES, 5) if poses else (AXES[:2], 2)
    seen = {name: rows[name] if poses else blob.centre for name, blob in blobs.items() if blob}
    print_csv(
        ["name", *axes],
        [
            (name, *(round(each, digits) for each in row), *[""] * (len(axes) - len(row)))
            for name, row in seen.items()
        ],
    )
    if unseen := [name for name, blob in blobs.items() if blob is None]:
        say(f"Not seen: {listing(unseen)}.")


COMMANDS = (calibrate, track)
