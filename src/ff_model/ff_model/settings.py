"""What a user may set about learning."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from ff_model.errors import InputError, listing


class RecipeSpec(NamedTuple):
    """What the models of one recipe are like. `ff_model.learning.recipes` trains them."""

    sizes: Mapping[str, int]
    """The settings that it fixes unless the user gives them."""

    clusters_segments: bool
    """Whether primitives are clusters of segments, whose number and least length can be set."""

    restarts_at_cuts: bool
    """Whether the lower level sees each segment's phase, and starts it from its own context."""

    follows_things: bool
    """Whether the motion is moved to where the things lie."""


RECIPES = {
    "default": RecipeSpec({}, clusters_segments=True, restarts_at_cuts=True, follows_things=True),
    "paper": RecipeSpec(
        {"lower_hidden": 20, "lower_bias": 4, "higher_hidden": 10, "higher_context": 6},
        clusters_segments=False,
        restarts_at_cuts=False,
        follows_things=False,
    ),
}


def _within(low: float, high: float, default: float | None = None) -> Any:
    """A field with limits. It takes only whole numbers if its limits are whole."""
    return field(default=default, metadata={"limits": (low, high)})


@dataclass(frozen=True)
class Settings:
    """How to train. A setting that is None is chosen from the data.

    docs/learning.md describes each. Those from `k_bp` on are the constants of Tani's Eq. 1 to 3.
    """

    recipe: str = "default"
    primitives: int | None = _within(1, 64)
    min_duration: float = _within(0.0, 3600.0, 0.0)
    lower_hidden: int | None = _within(1, 1024)
    lower_context: int = _within(0, 256, 8)
    lower_bias: int | None = _within(1, 64)
    lower_updates: int | None = _within(1, 10**7)
    higher_hidden: int | None = _within(1, 1024)
    higher_context: int | None = _within(0, 256)
    higher_updates: int | None = _within(1, 10**7)
    k_bp: float = _within(0.0, 100.0, 0.1)
    k_nb: float = _within(0.0, 1.0, 0.005)
    l: int = _within(1, 1000, 6)  # noqa: E741  # the paper's name
    epsilon: float = _within(0.0, 1.0, 0.01)
    eta: float = _within(0.0, 0.999, 0.9)
    zeta_first: float = _within(1e-6, 100.0, 0.1)
    zeta_last: float = _within(1e-6, 100.0, 0.005)

    def __post_init__(self) -> None:
        if not isinstance(self.recipe, str) or self.recipe not in RECIPES:
            raise InputError(f"There is no recipe {self.recipe!r}. There are: {listing(RECIPES)}.")
        for setting in fields(self)[1:]:
            value = getattr(self, setting.name)
            if value is not None or setting.default is not None:
                require_within(setting.name, value, *setting.metadata["limits"])
        if not self.spec.clusters_segments and (self.primitives or self.min_duration):
            raise InputError("The paper's recipe takes no number of primitives or least duration.")

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Settings":
        """Settings from a parsed file. Raises InputError on a name that is not one."""
        names = [setting.name for setting in fields(cls)]
        if unknown := [str(name) for name in values if name not in names]:
            raise InputError(
                f"There is no setting {listing(unknown)}. There are: {listing(names)}."
            )
        return cls(**values)

    @property
    def spec(self) -> RecipeSpec:
        """What the recipe's models are like."""
        return RECIPES[self.recipe]

    def with_recipes_sizes(self) -> "Settings":
        """A copy in which the sizes that were not given are the recipe's, where it has any."""
        sizes = self.spec.sizes
        unset: dict[str, Any] = {k: n for k, n in sizes.items() if getattr(self, k) is None}
        return replace(self, **unset)


def require_within(name: str, value: Any, low: float, high: float) -> None:
    """Raise InputError unless the value is a number in the range, and whole if the limits are."""
    if type(value) not in (int, type(low)) or not low <= value <= high:
        kind = "a whole number" if type(low) is int else "a number"
        raise InputError(f"{name} must be {kind} from {low:g} to {high:g}, not {value!r}.")
