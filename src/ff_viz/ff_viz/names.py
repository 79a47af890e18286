"""The names that users give: sorting channels, and fitting names into little room or ASCII."""

import re
import unicodedata
from collections.abc import Sequence

from ff_model.data.channels import Roles


def by_unit(channels: Sequence[str], joints: Sequence[str]) -> tuple[list[int], ...]:
    """The columns of the joints, of the rest, and of the quaternions, which would dwarf metres."""
    roles = Roles.of(channels, joints)
    turns = [i for pose in (roles.hand, *roles.things) if pose for i in pose.quaternion.tolist()]
    own = [i for i, name in enumerate(channels) if name in joints]
    return own, [i for i in range(len(channels)) if i not in own + turns], turns


def shortened(name: str, letters: int) -> str:
    """A name that ends in an ellipsis if it has more letters."""
    return name if len(name) <= letters else name[: letters - 1] + "…"


def in_ascii(text: str) -> str:
    """Letters lose their accents, and whatever else ASCII cannot print becomes ?."""
    parts = unicodedata.normalize("NFKD", text)
    return re.sub("[^ -~]", "?", "".join(each for each in parts if not unicodedata.combining(each)))
