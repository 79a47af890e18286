"""The subcommand that cuts recordings into a model's primitives."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.models import episodes_for
from ff_bringup.commands.common.output import print_csv

if TYPE_CHECKING:
    from ff_model.data.recording import Recording
    from ff_model.model import Model
    from ff_recordings.raw import RawRecording

_TIMES = ("start", "end", "primitive")
_FRAMES = ("recording", "episode", "start_frame", "end_frame")


@click.command()
@options.model
@click.argument("recordings", metavar="REC...", nargs=-1, required=True, type=options.PATH)
@click.option("--frames", is_flag=True, help="Give frame numbers for a single recording too.")
@options.reading_for_model
def segment(model_path: Path, recordings: tuple[Path, ...], frames: bool, **reading: Any) -> None:
    """Cut recordings into a model's primitives.

    For several recordings, or one with episodes, each row also has its recording, its episode, its
    first frame, and the frame after its last.
    """
    from ff_model.io import model_file

    model = model_file.load(model_path)
    episodes = episodes_for(model, recordings, **reading)
    placed = frames or len(episodes) > 1 or episodes[0][0].episode
    header = _TIMES + _FRAMES if placed else _TIMES
    rows = [row[: len(header)] for each in episodes for row in _rows(model, *each)]
    print_csv(header, rows)


def _rows(
    model: "Model", raw: "RawRecording", sampled: "Recording"
) -> Iterator[tuple[float | str, ...]]:
    import numpy as np

    for start, end, primitive in model.segment(sampled):
        seconds = np.array([start, end]) / model.rate
        first, after, last = raw.frames_at(np.append(seconds, np.inf)).tolist()
        # The frames after the last step belong to the last segment.
        after = last + 1 if end == len(sampled.values) - 1 else after
        name = model.primitives.names[primitive]
        yield *seconds.tolist(), name, str(raw.path), raw.episode, str(first), str(after)


COMMANDS = (segment,)
