"""Gazebo's Python bindings, whose names carry a version in every release before Jetty."""

import importlib
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from ff_model.errors import InputError

# The versions of gz.transport and gz.msgs in Jetty, Ionic and Harmonic.
_RELEASES = (("", ""), ("14", "11"), ("13", "10"))
# Most types are in a module of their own name.
_MODULES = {"SerializedStepMap": "serialized_map"}


@cache
def _release() -> tuple[Any, str]:
    for transport, messages in _RELEASES:
        try:
            return importlib.import_module(f"gz.transport{transport}"), f"gz.msgs{messages}"
        except ImportError:
            continue
    raise InputError("Gazebo's Python bindings are not installed. See docs/gazebo.md.")


def new_node() -> Any:
    """A node of Gazebo's transport. One that has subscriptions cannot make requests."""
    return _release()[0].Node()


def subscribe_raw(node: Any, topic: str, kind: str, hear: Callable[[bytes, Any], None]) -> None:
    """Have Gazebo's thread call `hear` with each message, still serialised, and its info."""
    node.subscribe_raw(topic, hear, kind, _release()[0].SubscribeOptions())


def message_type(name: str) -> Any:
    """The class of a type such as `gz.msgs.WorldControl`."""
    short = name.rpartition(".")[2]
    module = _MODULES.get(short) or re.sub(r"(?<=.)(?=[A-Z])", "_", short).lower()
    return getattr(importlib.import_module(f"{_release()[1]}.{module}_pb2"), short)
