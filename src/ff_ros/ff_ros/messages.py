"""Stamps, and the answers of services."""

from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Time
from std_msgs.msg import Header

from ff_model.errors import InputError


def seconds(stamp: Any) -> float:
    """A stamp as a number."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def stamp_at(time: float) -> Time:
    """A number as a stamp."""
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def header_at(time: float, frame: str = "") -> Header:
    """A header with that stamp."""
    return Header(stamp=stamp_at(time), frame_id=frame)


def answering(handle: Callable[[Any, Any], None]) -> Callable[[Any, Any], Any]:
    """A service callback that reports success, or the InputError that `handle` raises."""

    def answer(request: Any, response: Any) -> Any:
        try:
            handle(request, response)
            response.success = True
        except InputError as error:
            response.success, response.message = False, str(error)
        return response

    return answer
