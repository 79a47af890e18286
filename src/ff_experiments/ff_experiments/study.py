"""What every reproduction is asked, and what it leaves."""

import io
import signal
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing import resource_tracker
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from joblib import Parallel, delayed
from joblib.externals.loky.backend import resource_tracker as loky_tracker
from tqdm import tqdm

from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_model.io import files
from ff_ros import interrupts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Result = TypeVar("Result")

_DPI = 110


@dataclass(frozen=True)
class Request:
    """`trials` is None for the experiment's own number. `recordings` replace the paper's task."""

    seed: int = 0
    trials: int | None = None
    recordings: Sequence[Recording] = ()
    model: Path | None = None


@dataclass(frozen=True)
class Outcome:
    """The headline figures as JSON values, a row for each trial, and pictures by file stem."""

    summary: Mapping[str, Any]
    trials: Sequence[Mapping[str, float | str]]
    figures: Mapping[str, "Figure"]


def run_trials(
    trial: Callable[..., Result], arguments: Iterable[Sequence[Any]], what: str
) -> list[Result]:
    """Call `trial` with each set of arguments, in parallel, and return the results in order.

    They run on the local cores, or on a cluster inside `ff_experiments.cluster.on_cluster`. A trial
    may run twice, so it takes its random numbers from its arguments and changes nothing.
    """
    return list(stream_trials(trial, arguments, what))


def stream_trials(
    trial: Callable[..., Result], arguments: Iterable[Sequence[Any]], what: str
) -> Iterator[Result]:
    """Like `run_trials`, for results that are too large to keep."""
    # Bound, because Dask would keep a large argument on one worker only, and lose it with that.
    calls = [delayed(partial(trial, *each))() for each in arguments]
    with ExitStack() as running:
        with interrupts.held_back(), _children_ignore_ctrl_c():
            results = running.enter_context(closing(Parallel(-1, return_as="generator")(calls)))
        yield from tqdm(results, desc=what, total=len(calls), unit="trial")


@contextmanager
def _children_ignore_ctrl_c() -> Iterator[None]:
    """Processes that start in this block miss the terminal's Ctrl-C. joblib ends them."""
    # Starting either of these would unblock the signal.
    for tracker in (resource_tracker, loky_tracker):
        tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def make_folder(folder: Path) -> None:
    """Raise InputError if there is no such folder and it cannot be made."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error


def save_figure(figure: "Figure", path: Path) -> None:
    """Write a PNG file. Only an earlier figure is replaced."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=_DPI)
    files.write(path, picture.getvalue(), files.Kind("a study's figure", _is_figure))


def _is_figure(path: Path) -> bool:
    """Whether Matplotlib drew it at our resolution, which is not its default."""
    from PIL import Image

    with Image.open(path) as image:
        return (
            image.info["Software"].startswith("Matplotlib") and round(image.info["dpi"][0]) == _DPI
        )
