"""Learning both levels from recordings, without labels."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_model.higher import HigherTraining
from ff_model.lower import LowerTraining
from ff_model.model import Behaviour, Model, require_usable
from ff_model.recording import Recording, bridge_gaps
from ff_model.scaling import Scaling
from ff_model.schedule import Chunk, Primitives, spread_codes
from ff_model.segmentation import Segment, find_primitives
from ff_model.settings import Settings

Progress = Callable[[str, float, float], None]
"""Called with the level in training, the share of it that is done, and its error."""

_PAPER_BIAS_UNITS = 4


def train(
    recordings: Sequence[Recording],
    settings: Settings | None = None,
    seed: int = 0,
    progress: Progress = lambda level, done, error: None,
) -> Model:
    """Find the primitives in the recordings, and learn a behaviour for each name."""
    settings, rng = settings or Settings(), np.random.default_rng(seed)
    recordings = _alike(recordings)
    first = recordings[0]
    scaling = Scaling.fit(first.channels, [recording.values for recording in recordings])
    takes = [scaling.scale(recording.values) for recording in recordings]
    segmenter = find_primitives(takes, first.rate)
    segments = [segmenter.segment(take) for take in takes]
    primitives = _describe(takes, segments, settings, rng)

    lessons = _typical_takes(recordings, segments)
    chunks = [[Chunk(s.primitive, s.duration) for s in segments[i]] for i in lessons.values()]
    lower = LowerTraining(takes, segments, primitives, settings, rng)
    higher = HigherTraining(chunks, primitives, settings, rng)
    for level, steps in (("lower", lower.run()), ("higher", higher.run())):
        for done, error in steps:
            progress(level, done, error)

    behaviours = {
        name: Behaviour(bridge_gaps(takes[take])[0], contexts, len(segments[take]), error=0.0)
        for (name, take), contexts in zip(lessons.items(), higher.contexts, strict=True)
    }
    model = Model(
        first.rate, first.channels, first.joints, scaling, segmenter, primitives,
        lower.network, higher.network, behaviours,
    )  # fmt: skip
    for name, take in lessons.items():
        behaviours[name] = replace(behaviours[name], error=_error(model, name, takes[take]))
    return model


def _alike(recordings: Sequence[Recording]) -> list[Recording]:
    """The recordings with their channels in one order, if they can be learned together."""
    if not recordings:
        raise InputError("There is no recording to learn from.")
    first = recordings[0]
    for recording in recordings:
        require_usable(recording, first.rate)
        if set(recording.channels) != set(first.channels):
            raise InputError(
                f"The recordings' channels differ, so choose some that all have. {first} has: "
                f"{listing(first.channels)}. {recording} has: {listing(recording.channels)}."
            )
        if np.isnan(recording.values).all():
            raise InputError(f"{recording} has no value in these channels.")
    alike = [recording.select(first.channels) for recording in recordings]
    known = np.any([np.isfinite(recording.values).any(axis=0) for recording in alike], axis=0)
    if not known.all():
        unknown = listing(np.array(first.channels)[~known])
        raise InputError(f"No recording has a value for {unknown}. Choose the other channels.")
    if not any(np.ptp(bridge_gaps(recording.values), axis=0).any() for recording in alike):
        raise InputError("Nothing moves in the recordings, so there is nothing to learn.")
    return alike


def _describe(
    takes: Sequence[Floats],
    segments: Sequence[Sequence[Segment]],
    settings: Settings,
    rng: np.random.Generator,
) -> Primitives:
    """Name the primitives, give each a code, and note how its median use goes."""
    uses: dict[int, list[tuple[int, Floats]]] = {}
    for take, parts in zip(map(bridge_gaps, takes), segments, strict=True):
        for part in parts:
            uses.setdefault(part.primitive, []).append((part.duration, take[part.start]))
    count = len(uses)
    needed = math.ceil(math.log2(count))
    width = settings.lower_bias or max(_PAPER_BIAS_UNITS, needed)
    if width < needed:
        raise InputError(f"The {count} primitives found need a lower_bias of at least {needed}.")
    medians = [sorted(uses[p], key=lambda use: use[0])[len(uses[p]) // 2] for p in range(count)]
    return Primitives(
        names=tuple(f"p{primitive + 1}" for primitive in range(count)),
        codes=spread_codes(count, width, rng),
        durations=np.array([duration for duration, _ in medians], dtype=float),
        starts=np.array([start for _, start in medians]),
    )


def _typical_takes(
    recordings: Sequence[Recording], segments: Sequence[Sequence[Segment]]
) -> dict[str, int]:
    """For each name, its first take with the order of primitives that its takes show most."""
    orders = [
        (recording.name, tuple(part.primitive for part in parts))
        for recording, parts in zip(recordings, segments, strict=True)
    ]
    votes = Counter(orders)
    typical: dict[str, int] = {}
    for take, order in enumerate(orders):
        name = order[0]
        if name not in typical or votes[order] > votes[orders[typical[name]]]:
            typical[name] = take
    return typical


def _error(model: Model, name: str, take: Floats) -> float:
    """A behaviour's closed-loop error. A rollout that ends early is held at its last state."""
    generated = model.scaling.scale(model.generate(name).values)
    aligned = generated[np.minimum(np.arange(len(take)), len(generated) - 1)]
    return float(np.nanmean(((aligned - take) / 2) ** 2))
