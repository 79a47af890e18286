"""What is asked of the higher level, and the kind of memory that carries it out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ff_model.control.objection import require_fit
from ff_model.errors import InputError
from ff_model.planning.executive import Executive
from ff_model.planning.working_memory import WorkingMemory
from ff_model.relations.search import Goal, Wanted
from ff_model.skills.library import SkillLibrary

if TYPE_CHECKING:
    from ff_description.scene import Scene


class Request(NamedTuple):
    """A behaviour, taken up at the step `join`, or a goal. See `Policy.reset`."""

    behaviour: str = ""
    alternatives: Sequence[str] = ()
    repeat: int = 1
    speed: float = 1.0
    goal: Wanted | None = None
    join: int = 0


def memory_for(
    model: SkillLibrary,
    request: Request,
    remedy: str = "",
    imagining: bool = False,
    scene: "Scene | None" = None,
) -> WorkingMemory | Executive:
    """The higher level for a request. Raises InputError if the model cannot take it.

    With a `remedy`, which says how to force them, poorly learned motions are refused too.
    """
    behaviour, alternatives, repeat, speed, wanted, join = request
    names = [behaviour, *alternatives]
    if wanted is None and (alternatives or join or behaviour not in model.routines):
        if alternatives and (varied := [name for name in names if name in model.routines]):
            raise InputError(f"{varied[0]!r} chooses its own moves, so it has no alternatives.")
        if remedy:
            require_fit(model, names, remedy)
        return WorkingMemory(model, names, repeat, speed, join)
    if wanted is not None and (behaviour or alternatives):
        raise InputError("Give either a behaviour or a goal.")
    goal = None if wanted is None else Goal(wanted)
    if remedy:
        require_fit(
            model.moves.skills, [o.behaviour for o in model.moves.repertoire.operators], remedy
        )
    chooser = goal or model.routines[behaviour]
    return Executive(model, chooser, behaviour or str(goal), speed, imagining, scene)
