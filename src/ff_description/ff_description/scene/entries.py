"""The values of a scene file as people type them: numbers with units, colours and flags."""

import math
import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from ff_description.chain import Floats
from ff_description.errors import DescriptionError
from ff_description.scene.things import Colour

COLOURS: dict[str, Colour] = {
    "red": (0.85, 0.1, 0.1),
    "blue": (0.1, 0.3, 0.85),
    "green": (0.1, 0.75, 0.2),
    "magenta": (0.85, 0.1, 0.7),
    "cyan": (0.1, 0.75, 0.8),
    "yellow": (0.9, 0.8, 0.1),
    "orange": (0.95, 0.45, 0.05),
    "purple": (0.5, 0.15, 0.8),
    "pink": (0.95, 0.45, 0.6),
    "brown": (0.45, 0.28, 0.12),
    "white": (0.95, 0.95, 0.95),
    "grey": (0.5, 0.5, 0.5),
    "black": (0.08, 0.08, 0.08),
}
"""In the order in which things that have no colour are given one."""

_SPELLINGS = {"color": "colour", "gray": "grey", "cube": "box"}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Range(NamedTuple):
    """The values that make sense, and the units that may follow one. The first is the default."""

    low: float
    high: float
    units: dict[str, float]


LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
ANGLES = {"rad": 1.0, "deg": math.pi / 180, "°": math.pi / 180}
MASSES = {"kg": 1.0, "g": 0.001}
PLAIN = {"": 1.0}


def canonical(word: str) -> str:
    """A key or a choice in the one spelling that the reader knows."""
    word = word.strip().lower()
    return _SPELLINGS.get(word, word)


class Entries:
    """A mapping of the file, whose keys must be among `known`. `where` names it in messages."""

    def __init__(self, given: Any, known: Collection[str], where: str) -> None:
        self._where = where
        if not isinstance(given or {}, dict):
            raise self.error(f"{given!r:.40} should be `key: value` entries, of {', '.join(known)}")
        # An entry with nothing after its colon counts as absent.
        self._given = {self._chosen(k, known): v for k, v in (given or {}).items()}
        self._given = {k: v for k, v in self._given.items() if v not in ("", "~", "null")}

    def __contains__(self, key: str) -> bool:
        return key in self._given

    def get(self, key: str) -> Any:
        """What was typed, or None."""
        return self._given.get(key)

    def error(self, cause: str) -> DescriptionError:
        """The error to raise for a fault here."""
        return DescriptionError(f"in {self._where}, {cause}" if self._where else cause)

    def text(self, key: str) -> str:
        """One word or line."""
        if not isinstance(value := self._given.get(key, ""), str):
            raise self.error(f"{key} must be one name, not {value!r:.40}")
        return value.strip()

    def choice(self, key: str, known: Collection[str], default: str) -> str:
        """One of `known`."""
        return self._chosen(self.text(key) or default, known)

    def flag(self, key: str) -> bool:
        """False unless it is given as true."""
        return _FLAGS[self.choice(key, _FLAGS, "false")]

    def number(self, key: str, allowed: Range, default: float) -> float:
        """One number, in the default unit."""
        return float(self.numbers(key, allowed, [1], [default])[0])

    def numbers(self, key: str, allowed: Range, counts: Collection[int], default: Any) -> Floats:
        """A list with one of `counts` numbers, in the default unit."""
        if key not in self:
            return np.array(default, float)
        given = self._given[key]
        words = given if isinstance(given, list) else [given]
        if len(words) not in counts:
            wanted = " or ".join(map(str, counts))
            form = "one number" if wanted == "1" else f"{wanted} numbers, as in [0.2, 0.1]"
            raise self.error(f"{key} must be {form}, not {given!r:.60}")
        return np.array([self._number(key, word, allowed) for word in words])

    def colour(self, key: str, default: Colour) -> Colour:
        """A name, `"#rrggbb"`, or red, green and blue up to 1 or up to 255."""
        given = self.get(key)
        if isinstance(given, str) and not re.fullmatch("#?[0-9a-fA-F]{6}", given):
            return COLOURS[self._chosen(given, COLOURS)]
        if isinstance(given, str):
            parts = np.array(list(bytes.fromhex(given[-6:]))) / 255
        else:
            parts = self.numbers(key, Range(0, 255, PLAIN), [3], default)
        red, green, blue = (parts / 255 if parts.max() > 1 else parts).tolist()
        return red, green, blue

    def _chosen(self, word: str, known: Collection[str]) -> str:
        if canonical(word) in known:
            return canonical(word)
        guess = "".join(f". Did you mean {g}" for g in get_close_matches(canonical(word), known, 1))
        raise self.error(f"{word!r:.40} is not one of {', '.join(known)}{guess and guess + '?'}")

    def _number(self, key: str, word: Any, allowed: Range) -> float:
        low, high, units = allowed
        default, *others = units
        text = word.strip().lower().replace("−", "-") if isinstance(word, str) else ""
        digits = text.rstrip("".join(units))
        try:
            value = float(digits) * units[text[len(digits) :] or default]
        except (ValueError, KeyError):
            unit = f", and may end in {', '.join(units)}" if default else ""
            cause = f"{key} must be a number with a decimal point{unit}, not {word!r:.40}"
            raise self.error(cause) from None
        if not low <= value <= high:
            span = f"{low:.4g} to {high:.4g} {default}".strip()
            fitting = [u for u in others if digits == text and low <= value * units[u] <= high]
            hint = " or ".join(f"`{text} {unit}`" for unit in fitting if unit.isalpha())
            hint = hint and f". For another unit, write it as in {hint}"
            raise self.error(f"{key} must be from {span}, not {word:.40}{hint}")
        return value
