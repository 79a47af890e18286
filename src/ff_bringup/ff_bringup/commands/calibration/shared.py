"""What the subcommands of `calibrate` share: the rig file, and clicks on an image."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.output import say, say_waiting
from ff_model.errors import InputError

if TYPE_CHECKING:
    from vision_tracker.images import ColourImage
    from vision_tracker.rig.rig import Rig

image_argument = click.argument("image", type=options.PATH, required=False)
output_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=options.PATH,
    default="rig.yaml",
    show_default=True,
    help="The rig file. The rest of what it holds is kept.",
)


def rig_so_far(path: Path) -> "Rig":
    """A file that is no rig is refused. Other writers wait until this command ends."""
    from ff_model.io.files import locked
    from vision_tracker.rig.rig import Rig
    from vision_tracker.rig.rig_file import read_rig

    click.get_current_context().with_resource(locked(path, partial(say_waiting, path)))
    return read_rig(path) if path.exists() and path.stat().st_size else Rig()


def save_rig(rig: "Rig", path: Path) -> None:
    from vision_tracker.rig.rig_file import write_rig

    write_rig(rig, path)
    if rig.camera is None and (rig.solids or rig.markers):
        click.get_current_context().call_on_close(
            lambda: say("For heights and turns, run ffmodel calibrate camera too.")
        )


def ask_for_clicks(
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
