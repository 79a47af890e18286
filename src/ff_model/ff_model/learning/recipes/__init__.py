"""The ways in which primitives are found and the lower level is trained."""

from ff_model.learning.recipes.base import Recipe
from ff_model.learning.recipes.default import DefaultRecipe
from ff_model.learning.recipes.paper import PaperRecipe
from ff_model.settings import Settings

# `ff_model.settings.RECIPES` has the same names, and can be read without importing these.
_RECIPES: dict[str, Recipe] = {"default": DefaultRecipe(), "paper": PaperRecipe()}


def recipe_for(settings: Settings) -> Recipe:
    """The recipe that the settings name."""
    return _RECIPES[settings.recipe]
