"""The equations of `kernels` in eager PyTorch, to check and time the kernels against."""

from collections.abc import Mapping

import torch
from torch import Tensor


def forward(
    arrays: Mapping[str, Tensor],
    observed: Tensor,
    teacher_forcing: Tensor,
    bias: Tensor,
    time_scale_factor: Tensor,
) -> Tensor:
    """The predictions, (steps, ..., state). `arrays` is `JordanWeights.arrays()`."""
    predicted = [torch.zeros_like(observed[0])]
    for t in range(len(observed)):
        state = predicted[-1] + teacher_forcing[t] * (observed[t] - predicted[-1])
        net_input = state @ arrays["from_state"] + bias[t] @ arrays["from_bias"]
        hidden = torch.tanh(net_input + arrays["hidden_offset"][0])
        output = torch.tanh(hidden @ arrays["from_hidden"] + arrays["output_offset"][0])
        predicted.append(
            arrays["carry"] * state + time_scale_factor[t, ..., None] * arrays["gain"] * output
        )
    return torch.stack(predicted[1:])
