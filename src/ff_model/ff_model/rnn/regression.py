"""Tani's Eq. 1 to 5: a parametric bias for every step, found from the prediction error.

    push  = k_top (P - 0.5) + k_bp sum(delta[t - l/2 : t + l/2]) / l
            + k_nb (rho[t+1] - 2 rho[t] + rho[t-1])                     Eq. 5; Eq. 1 without P
    move  = epsilon push + eta move                                     Eq. 2
    p     = sigmoid(rho / zeta)                                         Eq. 3

The networks' range is -1 to 1, so the bias is 2p - 1. `delta` is kept on the paper's scale.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.rnn.adam import Adam, new_adam, update
from ff_model.rnn.compiled import helper, kernel, specialised

from .kernels import (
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
from .network import Batch, JordanWeights, RnnInputs, new_transposed, no_gradient, zero_weights
from .vector import LANES, ROWS, full, load, matrix, repeat_row, store, tanh


class Rule(NamedTuple):
    """The constants of Eq. 1 to 5, by the paper's names. `span` is its l, in steps."""

    k_top: float
    k_bp: float
    k_nb: float
    span: float
    epsilon: float
    eta: float


class Biases(NamedTuple):
    """Laid out like the inputs. `top_down` is from -1 to 1, and `free` flags the PB's columns."""

    rho: Floats
    move: Floats
    top_down: Floats
    free: Floats


class _Problem(NamedTuple):
    inputs: Inputs
    targets: Floats
    blocks: Integers
    transposed: Transposed
    trace: Trace
    deltas: Deltas
    squares: Floats


@helper
def _squash(biases: Biases, bias: Floats, first: int, last: int, zeta: float) -> None:
    for j in range(0, bias.shape[1], LANES):
        for row in range(first, last, ROWS):
            given, own = load(bias, row, j), tanh(load(biases.rho, row, j) * full(0.5 / zeta))
            store(bias, row, j, given + repeat_row(biases.free, 0, j) * (own - given))


@helper
def _move(rule: Rule, biases: Biases, slopes: Floats, first: int, seen: int, last: int) -> None:
    """`slopes` has the rows from `first` to `seen`. Later ones are the future, and follow Eq. 4."""
    reach = int(rule.span) // 2 * ROWS
    for j in range(0, slopes.shape[1], LANES):
        total, before = full(0), load(biases.rho, first, j)
        for row in range(0, min(reach, seen - first), ROWS):
            total = total + load(slopes, row, j)
        for row in range(first, last, ROWS):
            if row + reach < seen:
                total = total + load(slopes, row + reach - first, j)
            rho, after = load(biases.rho, row, j), load(biases.rho, min(row + ROWS, last - ROWS), j)
            push = full(rule.k_top / 2) * load(biases.top_down, row, j)
            push = push + full(rule.k_nb) * (after - rho + before - rho)
            if row < seen:
                push = push - full(rule.k_bp / 2 / rule.span) * total
            move = full(rule.epsilon) * push + full(rule.eta) * load(biases.move, row, j)
            store(biases.move, row, j, move)
            store(biases.rho, row, j, rho + move)
            before = rho
            if first <= row - reach < seen:
                total = total - load(slopes, row - reach - first, j)


@kernel
def _regress(
    weights: Weights,
    gradient: Weights,
    units: Units,
    problem: _Problem,
    biases: Biases,
    adam: Adam,
    rule: Rule,
    future: int,
    zetas: Floats,
    rate: float,
) -> float:
    inputs, trace, deltas = problem.inputs, problem.trace, problem.deltas
    for zeta in zetas:
        if len(gradient.flat):
            transpose(weights, units, problem.transposed)
            gradient.flat[:] = 0
        squares = full(0)
        for block in range(len(problem.blocks)):
            first, last = problem.blocks[block, 0], problem.blocks[block, 1]
            seen = last - future * ROWS
            _squash(biases, inputs.bias, first, seen, zeta)
            forward(weights, units, inputs, first, seen, trace)
            squares = squares + compare(units, problem.targets, first, seen, deltas)
            backward(problem.transposed, units, inputs, first, seen, trace, deltas, gradient)
            _move(rule, biases, deltas.bias, first, seen, last)
        store(problem.squares, 0, 0, squares)
        update(adam, rate)
    _squash(biases, inputs.bias, 0, len(inputs.bias), zetas[-1])
    return float(problem.squares.sum())


class Regression:
    """Error regression: finds the bias at each step with which a network predicts its targets.

    Args:
        network: Its weights change only with a `rate`.
        sequences: The inputs. The bias units after the first `width` stay as given.
        targets: (steps, visible) for each sequence, NaN where unknown.
        width: How many bias units are searched for.
        rate: The learning rate of the weights.
        future: How many steps at the end have no targets yet.
    """

    def __init__(
        self,
        network: JordanWeights,
        sequences: Sequence[RnnInputs],
        targets: Sequence[Floats],
        width: int,
        rate: float = 0.0,
        future: int = 0,
    ) -> None:
        sizes = network.sizes
        self.batch = batch = Batch(sizes, sequences)
        self.targets = batch.pack(targets, fill=np.nan, width=sizes.state)
        self.trace = batch.new_trace()
        rho, move, top_down = (matrix(*batch.inputs.bias.shape) for _ in range(3))
        self.biases = Biases(rho, move, top_down, matrix(1, sizes.bias))
        self.biases.free[0, :width] = 1

        transposed, deltas = new_transposed(sizes), batch.new_deltas(self.trace, with_bias=True)
        transpose(network.weights, network.units, transposed)
        squares = matrix(ROWS, LANES)
        problem = _Problem(
            batch.inputs, self.targets, batch.blocks, transposed, self.trace, deltas, squares
        )
        gradient = zero_weights(sizes) if rate else no_gradient()
        adam = new_adam(network.weights.flat[: len(gradient.flat)], gradient.flat)
        self._fixed = (network.weights, gradient, network.units, problem, self.biases, adam)
        self._compiled: Callable[..., Any] | None = None
        self._width, self._rate, self._future = width, float(rate), future

    def iterate(self, rule: Rule, zetas: Floats) -> float:
        """Make one iteration for each zeta. Returns the summed squared error of the last."""
        arguments = (*self._fixed, Rule._make(map(float, rule)), self._future, zetas, self._rate)
        self._compiled = self._compiled or specialised(_regress, arguments)
        return float(self._compiled(*arguments))

    def found(self) -> list[Floats]:
        """The bias of each sequence, (steps, width)."""
        return [self.batch.inputs.bias[rows, : self._width] for rows in self.batch.rows]
