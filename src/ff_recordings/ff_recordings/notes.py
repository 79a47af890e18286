"""The wording that the notes on what was altered or left out share."""

from collections.abc import Iterable

from ff_model.errors import listing

_MOST_NAMES = 24


def brief(names: Iterable[str]) -> str:
    """Names as a message shows them, with the end of a long list only counted."""
    names = list(dict.fromkeys(names))
    more = len(names) - _MOST_NAMES
    return listing(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")


def left_out(names: Iterable[str], reason: str) -> str:
    """The sentence that tells of columns or topics that give no channel."""
    return f"Left out, as {reason}: {brief(names)}."
