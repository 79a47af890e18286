"""The error that reports a user's mistake."""

from collections.abc import Iterable


class InputError(ValueError):
    """A recording, model or request cannot be used. The message names the cause."""


def listing(names: Iterable[str]) -> str:
    """Names as a message shows them."""
    return ", ".join(names) or "none"


def require_new(name: str, taken: Iterable[str], kind: str) -> None:
    """Raise InputError unless this can name another behaviour or primitive."""
    if not name.strip() or not name.isprintable():
        raise InputError(f"{name!r} cannot name a {kind}.")
    if name in taken:
        raise InputError(f"The model already has a {kind} {name!r}. Choose another name.")
