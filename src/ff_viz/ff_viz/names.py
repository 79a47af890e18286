"""Fitting the names that users give into little room, or into a font that has only ASCII."""

import re
import unicodedata


def shortened(name: str, letters: int) -> str:
    """A name that ends in an ellipsis if it has more letters."""
    return name if len(name) <= letters else name[: letters - 1] + "…"


def in_ascii(text: str) -> str:
    """Letters lose their accents, and whatever else ASCII cannot print becomes ?."""
    parts = unicodedata.normalize("NFKD", text)
    return re.sub("[^ -~]", "?", "".join(each for each in parts if not unicodedata.combining(each)))
