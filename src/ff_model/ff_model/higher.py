"""The higher level: from one chunk's code and duration it predicts the next one's.

Behaviours share prefixes, so each starts from a context of its own, which is learned. A long
behaviour gets a fresh context every PHRASE chunks, which keeps the gradient's path short.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ff_model.arrays import Floats
from ff_model.descent import Descent
from ff_model.network import Drive, Network, Sizes
from ff_model.schedule import Chunk, Primitives
from ff_model.settings import Settings
from ff_model.vector import round_up

PHRASE = 8

_RATE = 0.01
# Outputs reach beyond the codes' ±1, so that tanh does not saturate on them.
_GAIN = 3.0
# Durations are logarithms relative to the primitive's typical one; this keeps them within _GAIN.
_DURATION_UNIT = 2.0


def unfold(network: Network, primitives: Primitives, contexts: Floats, length: int) -> list[Chunk]:
    """Generate a behaviour's chunks in closed loop, each output snapped to a real chunk."""
    visible = network.sizes.visible
    states = np.pad(contexts, [(0, 0), (visible, 0)])
    phrases: list[list[Chunk]] = [[] for _ in contexts]
    for _ in range(min(length, PHRASE)):
        states = np.vstack(network.run([_drive(state[None], visible) for state in states]))
        for phrase, state in zip(phrases, states, strict=True):
            phrase.append(_decode(primitives, state[:visible]))
            state[:visible] = _encode(primitives, phrase[-1])
    return [chunk for phrase in phrases for chunk in phrase][:length]


class HigherTraining:
    """Fits the higher level, and a first context for each phrase, to lists of chunks."""

    def __init__(
        self,
        behaviours: Sequence[Sequence[Chunk]],
        primitives: Primitives,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        phrases = [[b[i : i + PHRASE] for i in range(0, len(b), PHRASE)] for b in behaviours]
        self._phrase_ends = np.cumsum([len(each) for each in phrases])
        sizes = _sizes(sum(map(len, behaviours)), primitives, settings)
        gain = np.repeat([_GAIN, 1.0], [sizes.visible, sizes.context])
        self.network = Network(sizes, np.zeros(sizes.state), gain)
        self.network.randomise(rng)

        drives, targets = [], []
        for phrase in (phrase for each in phrases for phrase in each):
            targets.append(np.array([_encode(primitives, chunk) for chunk in phrase]))
            states = np.pad(targets[-1][:-1], [(1, 0), (0, sizes.context)])
            states[0, sizes.visible :] = rng.normal(size=sizes.context)
            drives.append(_drive(states, sizes.visible))
        self._descent = Descent(self.network, drives, targets, rng, learn_context=True)
        self._updates = settings.higher_updates or round(4000 * self._descent.updates_per_epoch)

    def run(self) -> Iterator[tuple[float, float]]:
        """Train, yielding the share that is done and the error."""
        return self._descent.anneal(self._updates, _RATE)

    @property
    def contexts(self) -> list[Floats]:
        """For each behaviour, the first context of each of its phrases."""
        return np.split(self._descent.contexts, self._phrase_ends[:-1])


def _sizes(chunks: int, primitives: Primitives, settings: Settings) -> Sizes:
    hidden = settings.higher_hidden or min(128, round_up(16 + 2 * round(chunks**0.6), 16))
    context = hidden // 2 if settings.higher_context is None else settings.higher_context
    return Sizes(primitives.codes.shape[1] + 1, context, 0, hidden)


def _drive(states: Floats, visible: int) -> Drive:
    """Impose the first state, and after it only the visible units."""
    feed = np.ones_like(states)
    feed[1:, visible:] = 0
    return Drive(states, feed, np.empty((len(states), 0)), np.ones(len(states)))


def _encode(primitives: Primitives, chunk: Chunk) -> Floats:
    stretch = np.log(chunk.duration / primitives.durations[chunk.primitive]) / _DURATION_UNIT
    return np.append(primitives.codes[chunk.primitive], stretch)


def _decode(primitives: Primitives, output: Floats) -> Chunk:
    primitive = primitives.nearest(output[:-1])
    duration = primitives.durations[primitive] * np.exp(_DURATION_UNIT * output[-1])
    return Chunk(primitive, max(1, round(float(duration))))
