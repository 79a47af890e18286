"""One training epoch with its update, against torch.nn.LSTM and against eager torch."""

from collections.abc import Callable, Iterable

import numpy as np
import torch

from benchmarks.timing import race
from ff_model.rnn import reference
from ff_model.rnn.network import JordanWeights, RnnInputs, Sizes
from ff_model.rnn.trainer import Trainer
from ff_model.rnn.vector import LANES

SEQUENCES, STEPS = 7, 100
SIZES = Sizes(visible=8, context=8, bias=4, hidden=20)
_RATE = 1e-3
# Training makes hundreds of updates in one call of the kernel, and so does this.
_EPOCHS_PER_CALL = 100


def run() -> dict[str, float]:
    """Microseconds an epoch, and how many times slower the baselines are."""
    seconds = epoch_seconds(SIZES, ("lstm", "eager"), rounds=60)
    ours = seconds["ffmodel"]
    return {
        "vector_lanes": LANES,
        "ffmodel_us": round(1e6 * ours, 1),
        "torch_lstm_us": round(1e6 * seconds["lstm"], 1),
        "torch_eager_us": round(1e6 * seconds["eager"], 1),
        "ratio": round(seconds["lstm"] / ours, 1),
        "eager_ratio": round(seconds["eager"] / ours, 1),
    }


def epoch_seconds(sizes: Sizes, rivals: Iterable[str], rounds: int) -> dict[str, float]:
    """The time of an epoch of "ffmodel", and of the rivals "lstm" and "eager" if they are named."""
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    shape = (STEPS + 1, SEQUENCES, sizes.state)
    motion = np.cumsum(rng.normal(0, 0.03, shape), axis=0, dtype=np.float32)
    observed, targets = motion[:-1], motion[1:, :, : sizes.visible]
    feed = np.zeros_like(observed)
    feed[0] = 1
    bias = rng.choice([-1, 1], (STEPS, SEQUENCES, sizes.bias)).astype(np.float32)
    inputs = (observed, feed, bias, np.ones((STEPS, SEQUENCES), np.float32))

    network = JordanWeights(sizes, carry=np.ones(sizes.state), gain=np.full(sizes.state, 0.1))
    network.randomise(rng)
    arrays = {name: torch.tensor(values) for name, values in network.arrays().items()}
    drives = [RnnInputs(*(part[:, i] for part in inputs)) for i in range(SEQUENCES)]
    descent = Trainer(network, drives, list(targets.swapaxes(0, 1)), rng)
    calls = _EPOCHS_PER_CALL if sizes == SIZES else 5
    rates = np.full(calls, _RATE)

    tensors, wanted = [torch.tensor(part) for part in inputs], torch.tensor(targets)
    lstm = torch.nn.LSTM(sizes.visible + sizes.bias, sizes.hidden)
    head = torch.nn.Linear(sizes.hidden, sizes.visible)
    lstm_inputs = torch.cat([tensors[0][..., : sizes.visible], tensors[2]], dim=-1)
    every: dict[str, Callable[[], object]] = {
        "ffmodel": lambda: descent.update(rates),
        "lstm": _torch_epoch(
            lambda: head(lstm(lstm_inputs)[0]), wanted, [*lstm.parameters(), *head.parameters()]
        ),
        "eager": _torch_epoch(
            lambda: reference.forward(arrays, *tensors)[..., : sizes.visible],
            wanted,
            [arrays[name].requires_grad_() for name in sizes.shapes],
        ),
    }
    seconds = race({name: every[name] for name in ("ffmodel", *rivals)}, rounds)
    return seconds | {"ffmodel": seconds["ffmodel"] / calls * descent.updates_per_epoch}


def _torch_epoch(
    predict: Callable[[], torch.Tensor], targets: torch.Tensor, parameters: Iterable[torch.Tensor]
) -> Callable[[], None]:
    optimiser = torch.optim.Adam(parameters, lr=_RATE, fused=True)

    def epoch() -> None:
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(predict(), targets).backward()
        optimiser.step()

    return epoch
