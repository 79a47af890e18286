"""The subcommand that tries a rig on an image."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.output import print_csv, say
from ff_model.errors import InputError, listing

if TYPE_CHECKING:
    pass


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
