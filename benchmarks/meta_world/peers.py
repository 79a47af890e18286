"""What a user would pick instead. Each makes a controller from some takes."""

from collections.abc import Callable, Generator, Sequence

import numpy as np
from numpy.linalg import norm
from sklearn.neural_network import MLPRegressor

from benchmarks.meta_world.world import GOAL, GRIP, HAND, OBJECT, Controller, Take
from ff_model.arrays import Floats
from ff_model.data.recording import rows_at
from ff_model.data.warping import warp

Run = Generator[Floats, Floats, None]

_CHUNK, _CHUNK_USED = 8, 4


def replay(takes: Sequence[Take]) -> Controller:
    """The commands of the take whose things lay nearest."""

    def run(state: Floats) -> Run:
        for command in min(
            takes, key=lambda take: float(norm(take.states[0, 4:] - state[4:]))
        ).commands[1:]:
            _ = yield command

    return run


def knn(takes: Sequence[Take]) -> Controller:
    """The next commands of the three nearest states."""
    known, chunks = _chunks(takes, 1)

    def predict(features: Floats) -> Floats:
        gaps = norm(known - features, axis=1)
        near = np.argpartition(gaps, 3)[:3]
        return np.average(chunks[near], 0, 1 / (gaps[near] + 1e-3) ** 2)

    return _chunked(predict)


def mlp(takes: Sequence[Take]) -> Controller:
    """Cloning of chunks of actions: two layers of 128, on noisy copies of the states."""
    (known, chunks), unit, copies = _chunks(takes, _CHUNK), np.array([0.05, 0.05, 0.05, 1]), 20
    centre, noisy = (
        known.mean(axis=0),
        np.random.default_rng(0).normal(np.tile(known, (copies, 1)), 0.01),
    )
    network = MLPRegressor(
        hidden_layer_sizes=(128, 128),
        batch_size=64,
        max_iter=2000 * 64 // len(noisy),
        random_state=0,
    )
    network.fit(
        (noisy - centre) / 0.1, np.tile((chunks / unit).reshape(len(known), -1), (copies, 1))
    )
    return _chunked(
        lambda at: (network.predict([(at - centre) / 0.1]).reshape(-1, 4) * unit)[:_CHUNK_USED]
    )


def promp(takes: Sequence[Take]) -> Controller:
    """A Gaussian over 25 basis weights and the things' places, conditioned on those places."""
    states, commands = _aligned(takes)
    basis = np.exp(
        -0.5 * (30 * (np.linspace(0, 1, states.shape[1])[:, None] - np.linspace(0, 1, 25))) ** 2
    )
    basis /= basis.sum(axis=1, keepdims=True)
    weights = np.linalg.solve(basis.T @ basis + 1e-6 * np.eye(25), basis.T) @ commands
    centre = states[:, 0, 4:].mean(axis=0)
    places = states[:, 0, 4:] - centre
    gain = np.linalg.solve(places.T @ places + len(takes) * 0.005**2 * np.eye(6), places.T)
    mean, slopes = (
        basis @ weights.mean(axis=0),
        basis @ np.tensordot(gain, weights - weights.mean(axis=0), 1),
    )
    return _clocked(lambda step, seen: mean[step] + (seen[4:] - centre) @ slopes[:, step], states)


def tp(takes: Sequence[Take]) -> Controller:
    """Task-parameterised Gaussians, in the frames of the start, the object and the goal."""
    states, commands = _aligned(takes)
    local = np.array([commands[..., HAND] - states[:, :1, frame] for frame in (HAND, OBJECT, GOAL)])
    means, precisions = local.mean(axis=1), 1 / (local.var(axis=1) + 0.003**2)
    start, grip = states[:, 0, HAND].mean(axis=0), commands[..., GRIP].mean(axis=0)

    def command_at(step: int, seen: Floats) -> Floats:
        places = means[:, step] + np.array([start, seen[OBJECT], seen[GOAL]])
        return np.append(np.average(places, 0, precisions[:, step]), grip[step])

    return _clocked(command_at, states)


PEERS = {"replay": replay, "knn": knn, "mlp": mlp, "promp": promp, "tp": tp}


def _features(states: Floats) -> Floats:
    hand, thing, goal = states[..., HAND], states[..., OBJECT], states[..., GOAL]
    return np.concatenate(
        [0.3 * hand, 0.1 * states[..., [GRIP]], 2 * (thing - hand), goal - hand], -1
    )


def _chunks(takes: Sequence[Take], length: int) -> tuple[Floats, Floats]:
    """Each state's features, and the next commands as seen from the hand."""
    chunks = []
    for states, commands in takes:
        ahead = np.minimum(
            np.arange(len(states))[:, None] + np.arange(1, length + 1), len(states) - 1
        )
        chunks.append(commands[ahead] - np.pad(states[:, None, HAND], [(0, 0), (0, 0), (0, 1)]))
    return np.vstack([_features(take.states) for take in takes]), np.vstack(chunks)


def _chunked(predict: Callable[[Floats], Floats]) -> Controller:
    def run(state: Floats) -> Run:
        while True:
            for command in predict(_features(state)) + np.append(state[HAND], 0):
                state = yield command

    return run


def _aligned(takes: Sequence[Take]) -> tuple[Floats, Floats]:
    """(takes, steps, 10) states and (takes, steps, 4) commands, on the longest take's clock."""

    def cues(take: Take) -> Floats:
        states, commands = take
        moves = [
            np.gradient(each, axis=0) / 0.02 for each in (commands[:, HAND], states[:, OBJECT])
        ]
        reach = norm(states[:, HAND] - states[:, OBJECT], axis=1)
        return np.column_stack(
            [*moves, commands[:, GRIP], states[:, GRIP], reach / 0.1, states[:, 2] / 0.1]
        )

    longest = cues(max(takes, key=lambda take: len(take.states)))
    timed = [[rows_at(part, warp(longest, cues(take))) for part in take] for take in takes]
    return np.array([each[0] for each in timed]), np.array([each[1] for each in timed])


def _clocked(command_at: Callable[[int, Floats], Floats], states: Floats) -> Controller:
    """The things are looked at again for as long as the takes' object lay still."""
    still = norm(states[:, :, OBJECT] - states[:, :1, OBJECT], axis=2).mean(axis=0) < 0.01

    def run(state: Floats) -> Run:
        seen = state
        for step in range(1, states.shape[1]):
            seen = state if still[:step].all() else seen
            state = yield command_at(step, seen)

    return run
