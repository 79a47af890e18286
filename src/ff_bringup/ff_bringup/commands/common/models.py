"""What the subcommands that train, use and edit a model share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ff_model.data.recording import Recording
    from ff_model.model import Model
    from ff_recordings.raw import RawRecording


def episodes_for(
    model: "Model", paths: Iterable[Path], rate: float | None, rig: str, **more: Any
) -> "list[tuple[RawRecording, Recording]]":
    """Each episode as it was stored, and with a model's channels, at its rate and on its turn."""
    import numpy as np

    from ff_model.data.recording import Recording
    from ff_recordings.options import ReadOptions
    from ff_recordings.reading import read_all, sample_alike

    options = ReadOptions(rate, model.channels, rig=rig or model.rig, **more)
    raws = read_all(list(paths), options)
    taught = model.scaling.unscale(np.vstack([lesson.values for lesson in model.lessons]))
    like = Recording("the model", model.rate, model.channels, taught)
    return list(zip(raws, sample_alike(raws, model.rate, model.channels, like), strict=True))


def read_for(model: "Model", path: Path, **reading: Any) -> "Recording":
    """The only episode at a path, with a model's channels, at its rate."""
    from ff_recordings.reading import require_one

    episodes = episodes_for(model, [path], **reading)
    require_one([raw for raw, _ in episodes])
    return episodes[0][1]


def verdicts(model: "Model", names: Iterable[str]) -> list[str]:
    """How well each of these behaviours was learned."""
    from ff_model.learning.verdict import verdict

    return [f"{n}: {model.behaviour(n).length} segments, {verdict(model, n)}" for n in names]
