"""What the subcommands that train, use and edit a model share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ff_model.data.recording import Recording
    from ff_model.model import Model


def read_for(
    model: "Model", path: Path, rate: float | None, topic: str | None, rig: str
) -> "Recording":
    """A recording with a model's channels, at its rate."""
    from ff_recordings.reading import read_raw

    raw = read_raw(path, rate, model.channels, topic, rig or model.rig)
    return raw.sample(model.rate, model.channels)


def verdicts(model: "Model", names: Iterable[str]) -> list[str]:
    """How well each of these behaviours was learned."""
    from ff_model.learning.verdict import verdict

    return [f"{n}: {model.behaviour(n).length} segments, {verdict(model, n)}" for n in names]
