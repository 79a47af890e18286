"""The paper's Eq. 1 to 3: each whole recording in closed loop, cut where the bias's bits change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.data.recording import bridge_gaps
from ff_model.levels.lower import Progress, quiet
from ff_model.rnn.network import JordanWeights, RnnInputs, Sizes
from ff_model.rnn.regression import Regression, Rule
from ff_model.segmentation import grouping
from ff_model.segmentation.segmenter import Segment
from ff_model.settings import Settings

# The paper gives neither the number of iterations nor how the weights move. Here Adam moves them.
_ITERATIONS = 30_000
_RATE = 0.001
_REPORTS = 40


def new_network(channels: int, settings: Settings) -> JordanWeights:
    """The paper's lower level, with weights of zero. A sigmoid is tanh on the scale of 0 to 1."""
    width, hidden = settings.lower_bias or 0, settings.lower_hidden or 0
    sizes = Sizes(channels, settings.lower_context, width, hidden)
    return JordanWeights(sizes, np.zeros(sizes.state), np.ones(sizes.state))


def regress(
    network: JordanWeights,
    takes: Sequence[Floats],
    settings: Settings,
    learn: bool = False,
    progress: Progress = quiet,
) -> list[Floats]:
    """The bias of each scaled (steps, channels) take by Eq. 1 to 3, as (steps - 1, PB units).

    The weights stay as they are, as in the paper's section 3.1, unless they are to `learn`.
    """
    sizes, sequences = network.sizes, []
    for take in takes:
        observed, teacher_forcing = np.zeros((2, len(take) - 1, sizes.state))
        observed[0, : sizes.visible], teacher_forcing[0] = bridge_gaps(take)[0], 1
        sequences.append(
            RnnInputs(
                observed,
                teacher_forcing,
                np.zeros((len(teacher_forcing), sizes.bias)),
                np.ones(len(teacher_forcing)),
            )
        )
    targets = [take[1:] for take in takes]
    regression = Regression(network, sequences, targets, sizes.bias, _RATE if learn else 0)
    rule = Rule(
        k_top=0,
        k_bp=settings.k_bp,
        k_nb=settings.k_nb,
        span=settings.l,
        epsilon=settings.epsilon,
        eta=settings.eta,
    )
    known = np.isfinite(regression.targets).sum()
    iterations = settings.lower_updates or _ITERATIONS
    zetas = np.geomspace(settings.zeta_first, settings.zeta_last, iterations)
    parts = np.array_split(zetas, min(iterations, _REPORTS))
    for done, part in enumerate(parts, 1):
        error = regression.iterate(rule, part) / max(1, int(known))
        progress(done / len(parts), error)
    return regression.found()


def bits(bias: Floats) -> Floats:
    """The nearest code of ±1."""
    return np.where(bias > 0, 1.0, -1.0)


def runs(primitives: Integers) -> list[Segment]:
    """A segment for each run of steps with one primitive."""
    cuts = [0, *(np.flatnonzero(np.diff(primitives)) + 1).tolist(), len(primitives)]
    return [Segment(start, end, int(primitives[start])) for start, end in pairwise(cuts)]


@dataclass(frozen=True)
class BiasSegmenter:
    """The paper's `Segmenter`: it regresses the bias, and cuts where the nearest code changes.

    `codes` is (primitives, PB units). The network is not changed.
    """

    network: JordanWeights
    codes: Floats
    settings: Settings

    def non_idle_steps(self, take: Floats) -> Integers:
        """All steps, since the paper shortens no pause."""
        return np.arange(len(take))

    def segment(self, take: Floats) -> list[Segment]:
        """The segments of a scaled (steps, channels) array."""
        return self.segment_all([take])[0]

    def segment_all(self, takes: Sequence[Floats]) -> list[list[Segment]]:
        """The segments of several takes, from one regression."""
        biases = regress(self.network, takes, self.settings)
        return [runs(grouping.nearest(bias, self.codes)) for bias in biases]

    def with_primitives(self, kept: Sequence[int]) -> "BiasSegmenter":
        """A copy with only these codes."""
        return replace(self, codes=self.codes[kept])
