"""Training with a progress bar on standard error."""

from collections.abc import Sequence

from tqdm import tqdm

from ff_model.model import Model
from ff_model.recording import Recording
from ff_model.settings import Settings
from ff_model.training import train

# The lower level takes nearly all of the time.
_SPANS = {"lower": (0, 95), "higher": (95, 100)}


def train_showing_progress(
    recordings: Sequence[Recording], settings: Settings | None = None, seed: int = 0
) -> Model:
    """`ff_model.training.train`. The bar appears only once the recordings are accepted."""
    layout = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=100, desc="Learning", bar_format=layout, delay=1e-3) as bar:

        def show(level: str, done: float, error: float) -> None:
            first, last = _SPANS[level]
            bar.set_postfix_str(f"{level} level, error {error:.1e}", refresh=False)
            bar.update(round(first + done * (last - first)) - bar.n)

        return train(recordings, settings, seed, show)
