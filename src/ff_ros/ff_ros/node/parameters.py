"""Declaring a node's parameters."""

from typing import Any, TypeVar, cast

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from ff_model.errors import InputError

Value = TypeVar("Value")


def declare(node: Node, name: str, default: Value, description: str) -> Value:
    """Declare a parameter that is fixed at start-up, and return its value.

    A whole number may stand for a real one, as people type it. `[""]` is an empty list of names.
    """
    descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
    value: Any = node.declare_parameter(name, cast(Any, default), descriptor).value
    if isinstance(default, list):
        items = [] if value is None else value
        if isinstance(items, str) or not hasattr(items, "__iter__"):
            raise InputError(f"The parameter {name} must be a list, not {value!r}.")
        return cast(Value, [_as_type_of(default[0], item, name) for item in items if item != ""])
    return cast(Value, _as_type_of(default, value, name))


def declare_positive(node: Node, name: str, default: float, description: str) -> float:
    """Declare a real parameter that must be above 0."""
    value = declare(node, name, default, description)
    if not 0 < value < float("inf"):
        raise InputError(f"The parameter {name} must be above 0, not {value}.")
    return value


def _as_type_of(example: Any, value: Any, name: str) -> Any:
    if type(example) is float and type(value) is int:
        return float(value)
    if type(value) is not type(example):
        raise InputError(f"The parameter {name} must be a {type(example).__name__}, not {value!r}.")
    return value
