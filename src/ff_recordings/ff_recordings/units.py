"""The units that files state, in a row of their own or in a column's name."""

import math
import re

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
RADIANS = {"rad": 1.0, "deg": math.pi / 180}
METRES = {"m": 1.0, "cm": 0.01, "mm": 1e-3}

_SPELLINGS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "us": "[uµμ]s|usecs?|micros|microseconds?",
    "ns": "ns|nsecs?|nanos|nanosecs?|nanoseconds?",
    "min": "min|minutes?",
    "rad": "rads?|radians?",
    "deg": "deg|degrees?|[°º]",
    "m": "m|met(?:er|re)s?",
    "cm": "cm|centimet(?:er|re)s?",
    "mm": "mm|millimet(?:er|re)s?",
}
_KNOWN = re.compile("|".join(f"(?P<{unit}>{s})" for unit, s in _SPELLINGS.items()), re.IGNORECASE)
_OTHER = re.compile(r"N|N[.·*]?mm?|m?[AV]|%|°?C|kg|g|Hz|rpm|ticks?|counts?|-|\S{1,4}/s\S{0,3}")
_ENDING = re.compile(r"[\[(]\s*([^\[(]+?)\s*[\])]$|[ _/]([^\W_]+|°)$")


def unit_of(text: str) -> str:
    """The usual spelling of a unit such as "[Degrees]", or "" if the text is not one."""
    text = text.strip("[]() ")
    if known := _KNOWN.fullmatch(text):
        return str(known.lastgroup)
    return text if _OTHER.fullmatch(text) else ""


def unit_in(name: str) -> str:
    """The unit that ends a name, as in "A1 [°]" or "yaw_deg", or else ""."""
    ending = _ENDING.search(name)
    return unit_of(ending[1] or ending[2]) if ending else ""


def factor(unit: str, into: str) -> float | None:
    """What turns values in one unit into the other, or None if nothing does."""
    sizes = next((each for each in (RADIANS, METRES) if {unit, into} <= each.keys()), None)
    return sizes[unit] / sizes[into] if sizes else None
