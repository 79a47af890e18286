"""The forward model of the paper's arm: a feedforward network with 20 hidden units.

As in the paper it is trained once, before any controller, so only that step needs torch.
`python -m cpg_controller.paper.forward_model` trains it anew and rewrites its file.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cpg_controller.paper import arm
from ff_model.arrays import Floats

HIDDEN_UNITS = 20

_FILE = Path(__file__).with_suffix(".json")
_SAMPLES = 4000


class ForwardModel(NamedTuple):
    """place = tanh(commands @ to_hidden + hidden_bias) @ to_place + place_bias"""

    to_hidden: Floats
    hidden_bias: Floats
    to_place: Floats
    place_bias: Floats

    def hand(self, commands: Floats) -> Floats:
        """Where it expects the hand."""
        hidden = np.tanh(commands @ self.to_hidden + self.hidden_bias)
        return hidden @ self.to_place + self.place_bias


@cache
def shipped() -> ForwardModel:
    """The model that `train()` made for the experiments."""
    entries = json.loads(_FILE.read_bytes())
    return ForwardModel(**{name: np.array(values) for name, values in entries.items()})


def train(iterations: int = 2000, seed: int = 0) -> ForwardModel:
    """Fit a model to random postures of the arm."""
    import torch

    rng = np.random.default_rng(seed)
    postures = rng.random((_SAMPLES, arm.COMMANDS))
    centred, places = torch.tensor(postures - 0.5), torch.tensor(arm.hand(postures))
    shapes = (arm.COMMANDS, HIDDEN_UNITS), (HIDDEN_UNITS,), (HIDDEN_UNITS, 2), (2,)
    weights = [torch.tensor(rng.normal(0, 0.5, shape), requires_grad=True) for shape in shapes]
    optimiser = torch.optim.LBFGS(
        weights, max_iter=iterations, history_size=30, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        expected = torch.tanh(centred @ weights[0] + weights[1]) @ weights[2] + weights[3]
        error = (expected - places).square().sum()
        error.backward()
        return error

    optimiser.step(loss)
    model = ForwardModel(*(each.detach().numpy() for each in weights))
    return model._replace(hidden_bias=model.hidden_bias - 0.5 * model.to_hidden.sum(axis=0))


if __name__ == "__main__":
    _rounded = {name: values.round(6).tolist() for name, values in train()._asdict().items()}
    _FILE.write_text(json.dumps(_rounded) + "\n", "utf-8")
