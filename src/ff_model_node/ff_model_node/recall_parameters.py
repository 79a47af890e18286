"""The parameters that choose how the past is recalled. They may change while the node runs."""

from typing import Any, NamedTuple

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node

from ff_model.errors import InputError
from ff_model.rnn.regression import Rule
from ff_model.settings import Settings, require_within

_RULES = ("default", "paper")


class _Constant(NamedTuple):
    default: float
    lowest: float
    highest: float
    description: str


_CONSTANTS = {
    "k_top": _Constant(0.004, 0.0, 100.0, "How strongly the plan pulls the bias, in Eq. 4 and 5."),
    "k_bp": _Constant(0.1, 0.0, 100.0, "How strongly the prediction error pulls it, in Eq. 5."),
    "k_nb": _Constant(0.004, 0.0, 1.0, "How strongly neighbouring steps' biases pull each other."),
    "l": _Constant(6, 1, 1000, "Over how many steps the error is summed, in Eq. 5."),
}


class RecallParameters:
    """Declares `recall` and the paper's constants, and refuses values that make no sense."""

    def __init__(self, node: Node) -> None:
        self._node = node
        described: dict[str, tuple[Any, str]] = {
            "recall": ("default", "default, or paper for Tani's Eq. 4 and 5.")
        }
        described |= {name: (c.default, c.description) for name, c in _CONSTANTS.items()}
        for name, (default, text) in described.items():
            descriptor = ParameterDescriptor(description=text, dynamic_typing=True)
            _check(name, node.declare_parameter(name, default, descriptor).value)
        node.add_on_set_parameters_callback(_on_set)

    def rule(self, settings: Settings) -> Rule | None:
        """The paper's rule as it is set now, or None for the default."""
        if self._node.get_parameter("recall").value != "paper":
            return None
        k_top, k_bp, k_nb, span = (float(self._node.get_parameter(n).value) for n in _CONSTANTS)
        return Rule(k_top, k_bp, k_nb, span, settings.epsilon, settings.eta)


def _check(name: str, value: Any) -> None:
    if name == "recall" and value not in _RULES:
        raise InputError(f"recall must be default or paper, not {value!r}.")
    if name in _CONSTANTS:
        require_within(name, value, _CONSTANTS[name].lowest, _CONSTANTS[name].highest)


def _on_set(parameters: list[Any]) -> SetParametersResult:
    try:
        for parameter in parameters:
            _check(parameter.name, parameter.value)
    except InputError as error:
        return SetParametersResult(successful=False, reason=str(error))
    return SetParametersResult(successful=True)
