"""The equations of `kernels` in eager PyTorch, to check and time the kernels against."""

from collections.abc import Mapping

import torch
from torch import Tensor


def forward(
    arrays: Mapping[str, Tensor], observed: Tensor, feed: Tensor, bias: Tensor, pace: Tensor
) -> Tensor:
    """The predictions, (steps, ..., state). `arrays` is `Network.arrays()` as tensors."""
    predicted = [torch.zeros_like(observed[0])]
    for t in range(len(observed)):
        state = predicted[-1] + feed[t] * (observed[t] - predicted[-1])
        drive = state @ arrays["from_state"] + bias[t] @ arrays["from_bias"]
        hidden = torch.tanh(drive + arrays["hidden_offset"][0])
        output = torch.tanh(hidden @ arrays["from_hidden"] + arrays["output_offset"][0])
        predicted.append(arrays["carry"] * state + pace[t, ..., None] * arrays["gain"] * output)
    return torch.stack(predicted[1:])
