"""The error that reports a user's mistake."""

from collections.abc import Iterable


class InputError(ValueError):
    """A recording, model or request cannot be used. The message names the cause."""


def listing(names: Iterable[str]) -> str:
    """Names as a message shows them."""
    return ", ".join(names) or "none"
