"""What a user may set about learning."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from ff_model.errors import InputError, listing

_RANGES = {"hidden": (1, 1024), "context": (0, 256), "bias": (1, 64), "updates": (1, 10**7)}


@dataclass(frozen=True)
class Settings:
    """Sizes of the two levels, and how long they train. None is chosen from the data."""

    lower_hidden: int | None = None
    lower_context: int = 8
    lower_bias: int | None = None
    lower_updates: int | None = None
    higher_hidden: int | None = None
    higher_context: int | None = None
    higher_updates: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            low, high = _RANGES[field.name.split("_")[1]]
            if value is None and field.default is None:
                continue
            if type(value) is not int or not low <= value <= high:
                raise InputError(
                    f"{field.name} must be a whole number from {low} to {high}, not {value!r}."
                )

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Settings":
        """Settings from a parsed file. Raises InputError on a name that is not one."""
        names = [field.name for field in fields(cls)]
        if unknown := [str(name) for name in values if name not in names]:
            raise InputError(
                f"There is no setting {listing(unknown)}. There are: {listing(names)}."
            )
        return cls(**values)
