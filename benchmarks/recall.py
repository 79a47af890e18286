"""One step of error regression against torch.nn.LSTM, and one step of the default's two levels."""

from collections.abc import Callable
from itertools import product

import numpy as np
import torch

from benchmarks.timing import race
from ff_experiments.tasks.paper_task import SEQUENCES
from ff_experiments.tasks.switching_task import teach
from ff_model.learning.composition import script
from ff_model.learning.training import train
from ff_model.policy import Policy
from ff_model.rnn.network import JordanWeights, RnnInputs, Sizes
from ff_model.rnn.regression import Rule
from ff_model.rnn.single import Regression
from ff_model.tani.recall_rule import ITERATIONS, WINDOW

SIZES = Sizes(visible=8, context=8, bias=4, hidden=20)
BEHAVIOURS = 50


def run() -> dict[str, float]:
    """Microseconds a step."""
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    network = JordanWeights(SIZES, np.zeros(SIZES.state), np.ones(SIZES.state))
    network.randomise(rng)
    motion = np.cumsum(rng.normal(0, 0.03, (WINDOW + 1, SIZES.state)), axis=0, dtype=np.float32)
    feed = np.zeros((WINDOW, SIZES.state))
    feed[0] = 1
    drive = RnnInputs(motion[:-1], feed, np.zeros((WINDOW, SIZES.bias)), np.ones(WINDOW))
    regression = Regression(network, [drive], [motion[1:, : SIZES.visible]], SIZES.bias)
    rule, zetas = Rule(0.005, 0.1, 0.005, 6.0, 0.01, 0.9), np.full(ITERATIONS, 0.1)
    seconds = race(
        {
            "ffmodel": lambda: regression.iterate(rule, zetas),
            "lstm": _torch_step(torch.tensor(motion[:, None, : SIZES.visible])),
            "default": _default_step(),
        }
    )
    return {
        "ffmodel_us": round(1e6 * seconds["ffmodel"], 1),
        "torch_lstm_us": round(1e6 * seconds["lstm"], 1),
        "ratio": round(seconds["lstm"] / seconds["ffmodel"], 1),
        f"default_step_us_with_{BEHAVIOURS}_behaviours": round(1e6 * seconds["default"], 1),
    }


def _torch_step(motion: torch.Tensor) -> Callable[[], None]:
    lstm = torch.nn.LSTM(SIZES.visible + SIZES.bias, SIZES.hidden).requires_grad_(False)
    head = torch.nn.Linear(SIZES.hidden, SIZES.visible).requires_grad_(False)
    bias = torch.zeros(WINDOW, 1, SIZES.bias, requires_grad=True)

    def step() -> None:
        for _ in range(ITERATIONS):
            predicted = head(lstm(torch.cat([motion[:-1], bias], dim=2))[0])
            (slope,) = torch.autograd.grad(
                torch.nn.functional.mse_loss(predicted, motion[1:]), bias
            )
            bias.data.sub_(slope, alpha=0.01)

    return step


def _default_step() -> Callable[[], None]:
    """Both levels, with every behaviour allowed, and a world that does as it is told."""
    model = train(teach(SEQUENCES, 0))
    pairs = list(product([lesson.order for lesson in model.lessons], repeat=2))
    count = BEHAVIOURS - len(model.behaviours)
    scripts = {f"pair{i}": script(model, a + b) for i, (a, b) in enumerate(pairs[:count])}
    model = model.with_behaviours(scripts, np.random.default_rng(0))
    policy = Policy(model)
    policy.reset("seq3", list(model.behaviours), repeat=10**6)
    sensed = model.generate("seq3").values[0]

    def step() -> None:
        sensed[:] = policy.act(sensed).forecast

    return step
