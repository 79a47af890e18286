"""The subcommands that find where the camera's pixels are on the table."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arm_driver.arms.registry import SIMULATORS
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
from ff_model.errors import InputError, listing

if TYPE_CHECKING:
    from vision_tracker.rig.homography import TableHomography
    from vision_tracker.rig.lens import Lens
    from vision_tracker.rig.rig import Rig

_CAMERA_SECONDS = 3.0

_camera_info = click.option(
    "--camera-info",
    metavar="FILE",
    type=options.PATH,
    help="The lens, as ROS's camera calibration writes it. By default the topic camera_info.",
)
_yes = click.option("--yes", is_flag=True, help="Confirm now that a real arm may move.")


@click.command()
@click.argument("name")
@click.option("--held", is_flag=True, help="The hand holds it already, or it is fixed at its tip.")
@_camera_info
@_yes
@output_option
@options.namespace
def camera(
    name: str, held: bool, camera_info: Path | None, yes: bool, output: Path, namespace: str
) -> None:
    """Find where the camera is, at any slant, as the arm carries the thing NAME about."""
    from ff_teaching.calibration.camera_survey import CameraSurvey
    from ff_teaching.calibration.live_camera import LiveCamera, running_rig
    from vision_tracker.rig.rig_file import read_lens

    rig = rig_so_far(output)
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
    save_rig(replace(rig, camera=found, table=found.table(size), image_size=size), output)
    place = "{:.3f}, {:.3f}, {:.3f}".format(*found.position)
    say(f"Wrote the camera to {output}: it is at {place} m, and fits within {1000 * miss:.1f} mm.")


@click.command()
@image_argument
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
@output_option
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

    rig = rig_so_far(output)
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
    save_rig(replace(rig, table=mapped, camera=found), output)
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
        pixels = list(ask_for_clicks(frame, asked, "each --point's pixel"))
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
