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


@click.group()
def calibrate() -> None:
    """Teach the tracker a camera: its marks' colours, and where its pixels are on the table."""


@calibrate.command()
@click.argument("name")
@_image
@click.option(
    "--at", metavar="X,Y", type=options.Numbers(2), help="A pixel of the mark, instead of a click."
)
@_output
@options.namespace
def colour(
    name: str, image: Path | None, at: tuple[float, float] | None, output: Path, namespace: str
) -> None:
    """Learn the mark NAME from one point, in IMAGE or else in the live camera."""
    from ff_teaching.calibration.live_camera import LiveCamera
    from vision_tracker.detectors.colour_calibration import learn_mark, rival_of
    from vision_tracker.images import read_image
    from vision_tracker.rig.rig_file import write_rig

    if not name.strip() or "," in name:
        raise InputError("A mark needs a name, without commas.")
    rig = _rig_so_far(output)
    if image is not None:
        frame = read_image(image)
    else:
        with connected(namespace) as client:
            frame = LiveCamera(client).next_frame()
    try:
        rig.require_size(frame.size)
    except InputError as error:
        raise InputError(f"Cannot add to {output}: {error}.") from error
    at = at or _clicks(frame, {name: f"Click on the mark {name}."}, "--at")[0]
    mark = learn_mark(frame, at)
    write_rig(replace(rig, marks=rig.marks | {name: mark}, image_size=frame.size), output)
    say(f"Wrote {name} to {output}: a hue of {mark.hue:.0f} degrees, {mark.area:.0f} pixels.")
    if rival := rival_of(frame, mark, at):
        where = "{:.0f},{:.0f}".format(*rival.centre)
        say(f"A larger patch of that colour, at {where}, is tracked instead. Cover it.")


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
@click.option(
    "--camera-info",
    metavar="FILE",
    type=options.PATH,
    help="The lens, as ROS's camera calibration writes it. By default the topic camera_info.",
)
@click.option("--mark", default="hand", show_default=True, help="The mark above the hand's tip.")
@click.option(
    "--height",
    metavar="M",
    type=options.Positive(0.001, 1),
    help="The hand's height as it moves. By default its present one.",
)
@click.option("--yes", is_flag=True, help="Confirm now that a real arm may move.")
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
    from vision_tracker.rig.rig_file import read_lens, write_rig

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
    write_rig(replace(rig, table=mapped), output)
    fit = f", which fit within {1000 * mapped.errors.max():.1f} mm" * (len(mapped.pixels) > 4)
    distortion = ", and the lens's distortion" if mapped.lens else ""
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
                f"Run ffmodel calibrate colour {mark} first."
            )
        camera = LiveCamera(client)
        camera.next_frame()
        survey = Survey(client, camera, height)
        say(f"The hand will sweep over the table, {1000 * survey.height:.0f} mm high.")
        if not (simulated or yes):
            if not sys.stdin.isatty():
                raise InputError("Clear the table, and confirm with --yes that the arm may move.")
            click.confirm("Is the table clear?", abort=True, err=True)
        return rig, survey.run(rig.marks[mark], lens or camera.lens(), say)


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
def track(image: Path, colours: Path) -> None:
    """Print the pixel of each mark that is seen in an image."""
    from vision_tracker.images import read_image
    from vision_tracker.rig.rig_file import read_rig
    from vision_tracker.tracker import detector_for

    marks = read_rig(colours).marks
    blobs = dict(zip(marks, detector_for(marks.values()).find(read_image(image)), strict=True))
    seen = {name: blob.centre for name, blob in blobs.items() if blob}
    print_csv(["name", "x", "y"], [(n, round(x, 2), round(y, 2)) for n, (x, y) in seen.items()])
    if unseen := [name for name, blob in blobs.items() if blob is None]:
        say(f"Not seen: {listing(unseen)}.")


COMMANDS = (calibrate, track)
