"""The higher level: from one chunk's code and duration it predicts the next one's.

Behaviours share prefixes, so each starts from a context of its own, which is learned. A long
behaviour gets a fresh context every PHRASE chunks, which keeps the gradient's path short. One
network holds only so many chunks exactly, so a very long one is cut into passages.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.levels.schedule import Chunk, Primitives
from ff_model.rnn.network import JordanWeights, RnnInputs, Sizes
from ff_model.rnn.trainer import Trainer
from ff_model.rnn.vector import round_up
from ff_model.settings import Settings

PHRASE = 8
"""How many chunks are generated from one learned context."""

_RATE = 0.01
# How many chunks one network learns exactly: at its default size, and for each hidden unit.
_CHUNKS, _CHUNKS_PER_UNIT = 160, 2
# Training goes on with the next of these until every plan is generated exactly.
_EPOCHS = (2000, 4000, 8000)
# Outputs reach beyond the codes' ±1, so that tanh does not saturate on them.
_GAIN = 3.0
# Durations are logarithms relative to the primitive's typical one; this keeps them within _GAIN.
_DURATION_UNIT = 2.0


class Passage(NamedTuple):
    """`length` chunks, which a network unfolds from the first context of each phrase."""

    network: JordanWeights
    contexts: Floats
    length: int


def unfold(passage: Passage, primitives: Primitives) -> list[Chunk]:
    """Generate the chunks in closed loop. Each output is rounded to a primitive and whole steps."""
    network, contexts, length = passage
    visible = network.sizes.visible
    states = np.pad(contexts, [(0, 0), (visible, 0)])
    phrases: list[list[Chunk]] = [[] for _ in contexts]
    for _ in range(min(length, PHRASE)):
        states = np.vstack(network.run([_teacher_forced(state[None], visible) for state in states]))
        for phrase, state in zip(phrases, states, strict=True):
            phrase.append(_decode(primitives, state[:visible]))
            state[:visible] = _encode(primitives, phrase[-1], visible - 1)
    return [chunk for phrase in phrases for chunk in phrase][:length]


def fit(
    plans: Sequence[Sequence[Chunk]],
    primitives: Primitives,
    settings: Settings,
    rng: np.random.Generator,
) -> list[tuple[Passage, ...]]:
    """Train new networks on the plans. Returns, for each plan, the passages that generate it."""
    capacity = _CHUNKS_PER_UNIT * settings.higher_hidden if settings.higher_hidden else _CHUNKS
    parts = [[plan[i : i + capacity] for i in range(0, len(plan), capacity)] for plan in plans]
    groups = _groups([part for own in parts for part in own], capacity)
    passages = (each for group in groups for each in _fit_one(group, primitives, settings, rng))
    return [tuple(next(passages) for _ in own) for own in parts]


def _groups(plans: Sequence[Sequence[Chunk]], capacity: int) -> Iterator[list[Sequence[Chunk]]]:
    """The plans that share a network."""
    group: list[Sequence[Chunk]] = []
    for plan in plans:
        if sum(map(len, group)) + len(plan) > capacity:
            yield group
            group = []
        group.append(plan)
    yield group


def _fit_one(
    plans: Sequence[Sequence[Chunk]],
    primitives: Primitives,
    settings: Settings,
    rng: np.random.Generator,
) -> list[Passage]:
    phrases = [[plan[i : i + PHRASE] for i in range(0, len(plan), PHRASE)] for plan in plans]
    sizes = _sizes(sum(map(len, plans)), primitives, settings)
    gain = np.repeat([_GAIN, 1.0], [sizes.visible, sizes.context])
    network = JordanWeights(sizes, np.zeros(sizes.state), gain)
    network.randomise(rng)

    sequences, targets = [], []
    for phrase in (phrase for each in phrases for phrase in each):
        targets.append(np.array([_encode(primitives, c, sizes.visible - 1) for c in phrase]))
        states = np.pad(targets[-1][:-1], [(1, 0), (0, sizes.context)])
        states[0, sizes.visible :] = rng.normal(size=sizes.context)
        sequences.append(_teacher_forced(states, sizes.visible))
    trainer = Trainer(network, sequences, targets, rng, learn_context=True)

    attempts = [round(epochs * trainer.updates_per_epoch) for epochs in _EPOCHS]
    for updates in [settings.higher_updates] if settings.higher_updates else attempts:
        deque(trainer.anneal(updates, _RATE), maxlen=0)
        contexts = np.split(trainer.contexts, np.cumsum([len(each) for each in phrases])[:-1])
        passages = [Passage(network, c, len(p)) for c, p in zip(contexts, plans, strict=True)]
        if [unfold(each, primitives) for each in passages] == [list(plan) for plan in plans]:
            break
    return passages


def _sizes(chunks: int, primitives: Primitives, settings: Settings) -> Sizes:
    hidden = settings.higher_hidden or min(128, round_up(16 + 2 * round(chunks**0.6), 16))
    context = hidden // 2 if settings.higher_context is None else settings.higher_context
    return Sizes(primitives.codes.shape[1] + 1, context, 0, hidden)


def _teacher_forced(states: Floats, visible: int) -> RnnInputs:
    """Impose the first state, and after it only the visible units."""
    teacher_forcing = np.ones_like(states)
    teacher_forcing[1:, visible:] = 0
    return RnnInputs(states, teacher_forcing, np.empty((len(states), 0)), np.ones(len(states)))


def _encode(primitives: Primitives, chunk: Chunk, width: int) -> Floats:
    stretch = np.log(chunk.duration / primitives.durations[chunk.primitive]) / _DURATION_UNIT
    return np.append(primitives.codes[chunk.primitive, :width], stretch)


def _decode(primitives: Primitives, output: Floats) -> Chunk:
    primitive = primitives.nearest(output[:-1])
    duration = primitives.durations[primitive] * np.exp(_DURATION_UNIT * output[-1])
    return Chunk(primitive, max(1, round(float(duration))))
