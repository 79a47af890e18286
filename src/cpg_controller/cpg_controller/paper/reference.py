"""The same equations in eager torch: the oracle of the tests, and the benchmark's baseline."""

import torch
from torch import Tensor

from cpg_controller.network import BIAS, REST, STEP, TIME_CONSTANT
from cpg_controller.paper import arm, forward_model, tasks


def run(parameters: Tensor, start: Tensor, drives: list[Tensor], centre: float = 0.0) -> Tensor:
    """The states from `start` on, (learners, steps + 1, units), under a drive for each step."""
    weights, pace = parameters[:, : start.shape[1]], STEP / parameters[:, TIME_CONSTANT, None]
    states = [start[:, None]]
    for drive in drives:
        sent = states[-1] - centre if centre else states[-1]
        output = torch.sigmoid(torch.baddbmm(drive[:, None], sent, weights))
        states.append(torch.lerp(states[-1], output, pace))
    return torch.cat(states, dim=1)


def distal_error(parameters: Tensor, task: tasks.MillerTask, conditions: Tensor) -> Tensor:
    """The summed error of one trial of each learner, with the forward model's gradient.

    `conditions` is (learners, 3).
    """
    learners, _, units = parameters.shape
    inputs = conditions[:, None, task.first : task.first + task.inputs]
    drive = (inputs @ parameters[:, units:BIAS])[:, 0] + parameters[:, BIAS]
    gaps = tasks.STEPS_BETWEEN_PRESSES * (1 - tasks.LARGEST_STRETCH * conditions[:, :1])
    due = gaps * torch.arange(1, len(tasks.BUTTONS) + 1)
    steps = int(due.max().ceil())
    states = run(parameters, parameters.new_full((learners, units), REST), [drive] * steps)
    shares = (1 - (due[:, :, None] - torch.arange(steps + 1)).abs()).clamp(min=0)
    commands = shares @ states[:, :, : arm.COMMANDS]

    model = [parameters.new_tensor(values) for values in forward_model.shipped()]
    expected = torch.tanh(commands @ model[0] + model[1]) @ model[2]
    true = parameters.new_tensor(arm.hand(commands.detach().numpy()))
    buttons = parameters.new_tensor(tasks.BUTTONS) + tasks.LARGEST_SHIFT * conditions[:, None, 1:]
    return (expected + (true - expected).detach() - buttons).square().sum() / 2
