"""The labelled sets, harder variants of them, and how a segmentation of them is scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from ff_description.scene import Scene
from ff_experiments.tasks.paper_task import SEQUENCES, plan_lesson
from ff_experiments.tasks.switching_task import teach
from ff_model.data.recording import Recording
from ff_model.segmentation.segmenter import Segment
from ff_recordings.reading import read_recordings

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# Each set's rate and tolerance for scoring.
_SCORING = {
    "paper-task": (10, 0.3),
    "paper-task-blended": (10, 0.3),
    "pick-place": (15, 0.3),
    "baxter": (5, 0.6),
    "mocap6": (10, 0.5),
    "cmu86": (10, 1.0),
}
_POINTS = [f"{point}_{axis}" for point in ("elbow", "hand_top", "box_back") for axis in "xyz"]
_UNSCORED = ("idle", "unlabelled")


@dataclass(frozen=True)
class Labelled:
    """Recordings that are learned together, and a table of `start`, `end` and `label` for each."""

    recordings: list[Recording]
    labels: list[pd.DataFrame]
    rate: float
    tolerance: float

    @property
    def primitives(self) -> int:
        return len(set(pd.concat(self.labels).label) - set(_UNSCORED))

    @property
    def cuts(self) -> list[list[float]]:
        """The true cuts in seconds. An unscored stretch is part of the segment before it."""
        return [list(table.start[~table.label.isin(_UNSCORED)][1:]) for table in self.labels]

    def score(self, found: Sequence[Sequence[Segment]]) -> tuple[float, float]:
        """The adjusted Rand index over all frames, and the F1 of cuts matched one to one."""
        ours, true, matched, total = [], [], 0, 0
        for segments, table, cuts in zip(found, self.labels, self.cuts, strict=True):
            starts = np.array([each.start for each in segments]) / self.recordings[0].rate
            times = np.arange(0, table.end.iloc[-1], 1 / self.rate) + 1e-6
            labels = table.label.astype(str).to_numpy()[np.searchsorted(table.start, times) - 1]
            scored = ~np.isin(labels, _UNSCORED)
            true += list(labels[scored])
            ours += [segments[i - 1].primitive for i in np.searchsorted(starts, times[scored])]
            total += len(cuts) + len(starts) - 1
            for cut in starts[1:]:
                if near := [each for each in cuts if abs(each - cut) <= self.tolerance + 1e-6]:
                    cuts.remove(near[0])
                    matched += 1
        return float(adjusted_rand_score(true, ours)), 2 * matched / max(1, total)


def labelled_sets() -> dict[str, list[Labelled]]:
    """The demo's task, and the public sets if they are there. A run of cmu86 is a set by itself."""
    rng, columns = np.random.default_rng(0), ["start", "end", "label"]
    scripts = [plan_lesson(each, Scene.load(), rng).labels for each in SEQUENCES.values()]
    tables = [pd.DataFrame(each, columns=columns) for each in scripts]
    sets = {"demo": [Labelled(teach(SEQUENCES, 0), tables, *_SCORING["paper-task"])]}
    for name, scoring in _SCORING.items():
        paths = sorted((DATA / "labelled" / name).glob("*.csv"))
        for files in [[path] for path in paths] if name == "cmu86" else [paths] * bool(paths):
            recordings = read_recordings(files, None, _POINTS if name == "pick-place" else None)
            labels = [pd.read_csv(path.parent / "labels" / path.name) for path in files]
            sets.setdefault(name, []).append(Labelled(recordings, labels, *scoring))
    return sets


def _joined(data: Labelled) -> Labelled:
    first = data.recordings[0]
    offsets = np.cumsum([0, *(len(each.values) / first.rate for each in data.recordings)])
    pairs = zip(data.labels, offsets, strict=False)
    labels = pd.concat([t.assign(start=t.start + by, end=t.end + by) for t, by in pairs])
    values = np.vstack([each.values for each in data.recordings])
    return replace(data, recordings=[replace(first, values=values)], labels=[labels])


def _two(data: Labelled) -> Labelled:
    return replace(data, recordings=data.recordings[:2], labels=data.labels[:2])


def _halved(data: Labelled) -> Labelled:
    slow = [replace(each, rate=each.rate / 2, values=each.values[::2]) for each in data.recordings]
    return replace(data, recordings=slow)


def _padded(data: Labelled) -> Labelled:
    rng, wide = np.random.default_rng(0), []
    for each in data.recordings:
        more = rng.normal(1, [1, 1, 1, 0], (len(each.values), 4))
        channels = (*each.channels, "noise1", "noise2", "noise3", "constant")
        wide.append(replace(each, channels=channels, values=np.hstack([each.values, more])))
    return replace(data, recordings=wide)


VARIANTS: dict[str, Callable[[Labelled], Labelled]] = {
    "joined": _joined,
    "two_recordings": _two,
    "half_rate": _halved,
    "noisy_channels": _padded,
}
