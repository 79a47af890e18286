"""Gradient descent on the squared error of a network's predictions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ff_model.adam import Adam, new_adam, part_of, update
from ff_model.arrays import Flags, Floats, Integers
from ff_model.compiled import helper, kernel
from ff_model.kernels import (
    Deltas,
    Inputs,
    Trace,
    Transposed,
    Units,
    Weights,
    backward,
    compare,
    forward,
    transpose,
)
from ff_model.network import Batch, Drive, Network, new_transposed, no_gradient, zero_weights
from ff_model.vector import LANES, ROWS, full, load, matrix, store

_ROWS_PER_UPDATE = 1024
_REPORTS = 40
_NOISE_TILES = 509
# A context is updated once an epoch, and has to travel further than a weight.
_CONTEXT_HASTE = 2.0


class _Problem(NamedTuple):
    inputs: Inputs
    targets: Floats
    blocks: Integers
    known: Integers


class _Starts(NamedTuple):
    """Each sequence's first state, a tile for each block. `learned` flags the units that move."""

    values: Floats
    gradient: Floats
    learned: Floats
    noise: Floats
    adam: Adam


class _Scratch(NamedTuple):
    transposed: Transposed
    trace: Trace
    deltas: Deltas
    squares: Floats


@helper
def _differentiate(
    weights: Weights,
    gradient: Weights,
    units: Units,
    problem: _Problem,
    starts: _Starts,
    scratch: _Scratch,
    block: int,
    draw: int,
) -> None:
    """Add half the gradient of one block's summed squared error, and that error itself."""
    inputs, trace, deltas = problem.inputs, scratch.trace, scratch.deltas
    first, last = problem.blocks[block, 0], problem.blocks[block, 1]
    for j in range(0, units.state, LANES):
        start = load(starts.values, block * ROWS, j) + load(starts.noise, draw * ROWS, j)
        store(inputs.observed, first, j, start)

    forward(weights, units, inputs, first, last, trace)
    squares = compare(units, problem.targets, first, last, deltas)
    store(scratch.squares, 0, 0, load(scratch.squares, 0, 0) + squares)
    backward(scratch.transposed, units, inputs, first, last, trace, deltas, gradient)

    for j in range(0, units.state, LANES):
        learned = load(starts.learned, block * ROWS, j) * load(inputs.feed, first, j)
        store(starts.gradient, block * ROWS, j, learned * load(deltas.state, 0, j))


@kernel
def _descend(
    weights: Weights,
    gradient: Weights,
    units: Units,
    problem: _Problem,
    starts: _Starts,
    scratch: _Scratch,
    adam: Adam,
    chosen: Integers,
    draws: Integers,
    rates: Floats,
) -> float:
    """Make update i from the blocks chosen[i]. Returns the mean squared error on the way."""
    store(scratch.squares, 0, 0, full(0))
    known = 0
    for i in range(len(rates)):
        transpose(weights, units, scratch.transposed)
        adam.gradient[:] = 0
        for k in range(chosen.shape[1]):
            block, draw = chosen[i, k], draws[i, k]
            _differentiate(weights, gradient, units, problem, starts, scratch, block, draw)
            known += problem.known[block]
            update(part_of(starts.adam, block), _CONTEXT_HASTE * rates[i])
        update(adam, rates[i])
    return float(scratch.squares.sum()) / max(known, 1)


class Descent:
    """Trains a network to predict `targets`, (steps, visible) each, where they are not NaN.

    `start_noise` is added to the visible units' first state, so that the dynamics learn to
    contract towards the targets. `learn_context` also fits the first context of every
    sequence, or of the flagged ones. A `frozen` network keeps its weights.
    """

    def __init__(
        self,
        network: Network,
        drives: Sequence[Drive],
        targets: Sequence[Floats],
        rng: np.random.Generator,
        *,
        decay: float = 0.0,
        start_noise: float = 0.0,
        learn_context: bool | Flags = False,
        frozen: bool = False,
    ) -> None:
        sizes = network.sizes
        batch = Batch(sizes, drives)
        self.network, self._rng = network, rng
        self.gradient = no_gradient() if frozen else zero_weights(sizes)

        packed = batch.pack(targets, fill=np.nan, width=sizes.state)
        known = np.add.reduceat(np.isfinite(packed).sum(axis=1), batch.blocks[:, 0])
        self._problem = _Problem(batch.inputs, packed, batch.blocks, known)
        self._blocks_per_update = min(len(known), -(-_ROWS_PER_UPDATE * len(known) // len(packed)))

        first_steps = batch.inputs.observed[(batch.blocks[:, :1] + np.arange(ROWS)).ravel()]
        learned, noise = np.zeros_like(first_steps), matrix(_NOISE_TILES * ROWS, sizes.state)
        learned[batch.slots, sizes.visible : sizes.state] = np.reshape(learn_context, (-1, 1))
        noise[:, : sizes.visible] = rng.normal(0, start_noise, (len(noise), sizes.visible))
        slopes = np.zeros_like(first_steps)
        adam = new_adam(first_steps, slopes, parts=len(known))
        self._starts = _Starts(first_steps, slopes, learned, noise, adam)
        self._slots = batch.slots

        trace = batch.new_trace()
        deltas = batch.new_deltas(trace, with_bias=False)
        self._scratch = _Scratch(new_transposed(sizes), trace, deltas, matrix(ROWS, LANES))
        moving = network.weights.flat[: len(self.gradient.flat)]
        self._adam = new_adam(moving, self.gradient.flat, decay)

    @property
    def contexts(self) -> Floats:
        """The first context of each sequence."""
        return self._contexts_of(self._starts.values)

    @property
    def context_gradient(self) -> Floats:
        """The gradient of the last update with respect to `contexts`."""
        return self._contexts_of(self._starts.gradient)

    @property
    def updates_per_epoch(self) -> float:
        """How many updates see all the sequences once."""
        return len(self._problem.blocks) / self._blocks_per_update

    def update(self, rates: Floats) -> float:
        """Make one update for each learning rate, and return the mean squared error."""
        shape = (len(rates), self._blocks_per_update)
        blocks = np.arange(len(self._problem.blocks))
        epochs = np.tile(blocks, (-(-shape[0] * shape[1] // len(blocks)), 1))
        return _descend(
            self.network.weights,
            self.gradient,
            self.network.units,
            self._problem,
            self._starts,
            self._scratch,
            self._adam,
            np.resize(self._rng.permuted(epochs, axis=1), shape),
            self._rng.integers(_NOISE_TILES, size=shape),
            rates,
        )

    def anneal(self, updates: int, rate: float) -> Iterator[tuple[float, float]]:
        """Train with a rate that rises briefly, then falls. Yields the share done and the error."""
        done = np.arange(1, updates + 1) / updates
        rates = rate * np.minimum(1, 50 * done) * (0.502 + 0.498 * np.cos(np.pi * done))
        for part in np.array_split(np.arange(updates), min(updates, _REPORTS)):
            yield float(done[part[-1]]), self.update(rates[part])

    def _contexts_of(self, starts: Floats) -> Floats:
        return starts[self._slots, self.network.sizes.visible : self.network.sizes.state]
