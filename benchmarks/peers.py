"""Public segmenters. All are told the number of primitives, and two also the number of cuts."""

import json
import logging
import subprocess
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import ruptures
from hmmlearn.hmm import GaussianHMM
from sklearn.cluster import KMeans

from benchmarks.labelled import Labelled
from ff_model.arrays import Floats
from ff_model.data.recording import bridge_gaps
from ff_model.segmentation.segmenter import Segment
from ff_model.tani.training_rule import runs

Found = list[list[Segment]]

CLASPY_PYTHON = Path(__file__).resolve().parents[1] / ".venv-claspy" / "bin" / "python"

_STARTS = 5


def _features(data: Labelled) -> list[Floats]:
    """Standardised positions and velocities."""
    takes = [bridge_gaps(each.values) for each in data.recordings]
    takes = [np.hstack([take, np.gradient(take, axis=0)]) for take in takes]
    everything = np.vstack(takes)
    return [(take - everything.mean(axis=0)) / (everything.std(axis=0) + 1e-9) for take in takes]


def hmm(data: Labelled) -> Iterator[Found]:
    """Gaussian HMMs, diagonal and full, from several starts."""
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    takes = _features(data)
    for kind in ("diag", "full"):
        for seed in range(_STARTS):
            model = GaussianHMM(data.primitives, kind, n_iter=50, random_state=seed)
            try:
                model.fit(np.vstack(takes), [len(take) for take in takes])
                yield [runs(model.predict(take)) for take in takes]
            except ValueError:  # A state was left with no frames.
                continue


def kernel_cuts(data: Labelled) -> Iterator[Found]:
    """ruptures' kernel method, and k-means on the segments' means."""
    takes = _features(data)
    pairs = zip(takes, data.cuts, strict=True)
    cuts = [ruptures.KernelCPD("rbf").fit(t).predict(n_bkps=len(c))[:-1] for t, c in pairs]
    yield _clustered(data, takes, cuts)


def clasp(data: Labelled) -> Iterator[Found]:
    """claspy, in the environment that `make bench` makes for it, and k-means."""
    takes = _features(data)
    jobs = [(take.tolist(), len(cuts) + 1) for take, cuts in zip(takes, data.cuts, strict=True)]
    command = [str(CLASPY_PYTHON), "-P", str(Path(__file__).with_name("claspy_cuts.py"))]
    answer = subprocess.run(
        command, input=json.dumps(jobs), text=True, stdout=subprocess.PIPE, check=True
    )
    yield _clustered(data, takes, json.loads(answer.stdout))


def _clustered(data: Labelled, takes: Sequence[Floats], cuts: Sequence[Sequence[int]]) -> Found:
    spans = [list(pairwise([0, *c, len(take)])) for take, c in zip(takes, cuts, strict=True)]
    pairs = zip(takes, spans, strict=True)
    means = [take[start:end].mean(axis=0) for take, own in pairs for start, end in own]
    count = min(data.primitives, len(means))
    labels = iter(KMeans(count, n_init=10, random_state=0).fit_predict(means))
    return [[Segment(start, end, int(next(labels))) for start, end in own] for own in spans]


PEERS: dict[str, Callable[[Labelled], Iterator[Found]]] = {
    "hmmlearn": hmm,
    "ruptures": kernel_cuts,
    "claspy": clasp,
}
