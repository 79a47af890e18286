"""A progress bar for training, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ff_model.levels.lower import Progress


@contextmanager
def learning_bar() -> Iterator[Progress]:
    """What `train` and its like take as `progress`. The bar appears only once training begins."""
    layout = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=100, desc="Learning", bar_format=layout, delay=1e-3) as bar:

        def show(done: float, error: float) -> None:
            bar.set_postfix_str(f"error {error / 4:.1e}", refresh=False)
            bar.update(round(100 * done) - bar.n)

        yield show
