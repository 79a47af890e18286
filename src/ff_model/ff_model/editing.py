"""Changes that a user makes to a trained model. Each returns a changed copy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ff_model import grouping, lower
from ff_model.arrays import Floats
from ff_model.continual import relabelled
from ff_model.errors import InputError, listing
from ff_model.lesson import Use, uses
from ff_model.lower import Progress
from ff_model.model import Model, Script
from ff_model.schedule import Chunk, Primitives
from ff_model.segmentation import Segmenter
from ff_model.training import describe, quiet, scripts_of

# In half ranges of a channel: how far a step may start from where the last one ended.
_WIDEST_GAP = 0.4
_MOST_USES_TRIED = 64


def rename(model: Model, old: str, new: str) -> Model:
    """Give a primitive, or else a behaviour, another name."""
    names = model.primitives.names
    if old in names:
        _require_new(new, names, "primitive")
        renamed = tuple(new if name == old else name for name in names)
        return replace(model, primitives=replace(model.primitives, names=renamed))
    if old not in model.behaviours:
        raise InputError(
            f"The model has no {old!r}. Its primitives are: {listing(names)}. "
            f"Its behaviours are: {listing(model.behaviours)}."
        )
    _require_new(new, list(model.behaviours), "behaviour")
    return replace(
        model,
        behaviours={new if name == old else name: own for name, own in model.behaviours.items()},
        lessons=tuple(replace(e, name=new) if e.name == old else e for e in model.lessons),
    )


def remove(model: Model, names: Sequence[str]) -> Model:
    """Drop behaviours. Their primitives stay, and so do their lessons, without a name."""
    for name in names:
        model.behaviour(name)
    if set(names) == set(model.behaviours):
        raise InputError("A model needs at least one behaviour.")
    return replace(
        model,
        behaviours={name: own for name, own in model.behaviours.items() if name not in names},
        lessons=tuple(replace(e, name="") if e.name in names else e for e in model.lessons),
    )


def compose(model: Model, name: str, primitives: Sequence[str], seed: int = 0) -> Model:
    """Add a behaviour that runs these primitives in turn, each as in the use that fits best."""
    _require_new(name, list(model.behaviours), "behaviour")
    if not primitives:
        raise InputError("A behaviour needs at least one primitive.")
    chain = _chain(model, [model.primitives.index(each) for each in primitives])
    for step, (before, after) in enumerate(zip(chain, chain[1:], strict=False), 1):
        gaps = np.abs(after.start - before.end)
        if gaps.max() > _WIDEST_GAP:
            worst = int(gaps.argmax())
            ends, starts = model.scaling.unscale(np.array([before.end, after.start]))[:, worst]
            raise InputError(
                f"Step {step + 1}, {primitives[step]}, starts far from where "
                f"{primitives[step - 1]} ends: {model.channels[worst]} is {ends:.3g} after the "
                f"one, and {starts:.3g} before the other."
            )
    return model.with_behaviours({name: _script(chain)}, np.random.default_rng(seed))


def merge(model: Model, names: Sequence[str], seed: int = 0, progress: Progress = quiet) -> Model:
    """Make several primitives one, with the first's name, and train again."""
    segmenter, merged = _segmenter(model), [model.primitives.index(name) for name in names]
    if len(set(merged)) < 2:
        raise InputError("Merging needs at least two different primitives.")
    target = np.arange(len(model.primitives.names))
    target[merged] = merged[0]
    kept, target = np.unique(target, return_inverse=True)
    labels = target[[use.segment.primitive for use in uses(model.lessons)]]
    orders = {n: [int(target[c.primitive]) for c in model.plan(n)] for n in model.behaviours}
    model = replace(model, segmenter=replace(segmenter, owners=target[segmenter.owners]))
    names = [model.primitives.names[index] for index in kept]
    return _retrain(model, labels.tolist(), names, orders, seed, progress)


def split(
    model: Model, name: str, parts: int = 2, seed: int = 0, progress: Progress = quiet
) -> Model:
    """Divide a primitive's uses among `parts` primitives, and train again."""
    segmenter, index = _segmenter(model), model.primitives.index(name)
    labels = np.array([use.segment.primitive for use in uses(model.lessons)])
    traits = np.vstack([lesson.traits for lesson in model.lessons])[labels == index]
    count = len(model.primitives.names)
    most = min(len(np.unique(traits, axis=0)), grouping.MAX_PRIMITIVES - count + 1)
    if not 2 <= parts <= most:
        raise InputError(f"{name} cannot be split in {parts}: it has room for {most} at most.")
    centres = grouping.group(traits, parts)
    found, labels_within = np.unique(grouping.nearest(traits, centres), return_inverse=True)
    owners = np.array([index, *range(count, count + len(found) - 1)])
    labels[labels == index] = owners[labels_within]
    others = segmenter.owners != index
    segmenter = replace(
        segmenter,
        centres=np.vstack([segmenter.centres[others], centres[found]]),
        owners=np.append(segmenter.owners[others], owners),
    )
    # A composed behaviour goes on with whichever part fits it.
    orders = {n: [c.primitive for c in model.plan(n)] for n in model.behaviours}
    chains = {n: _chain(model, order) for n, order in orders.items() if _composed(model, n)}
    places = {(id(use.lesson), use.segment): i for i, use in enumerate(uses(model.lessons))}
    for own, chain in chains.items():
        orders[own] = [int(labels[places[id(use.lesson), use.segment]]) for use in chain]
    model = replace(model, segmenter=segmenter)
    return _retrain(model, labels.tolist(), model.primitives.names, orders, seed, progress)


def _require_new(name: str, names: Sequence[str], kind: str) -> None:
    if not name.strip() or not name.isprintable():
        raise InputError(f"{name!r} cannot name a {kind}.")
    if name in names:
        raise InputError(f"The model already has a {kind} {name!r}.")


def _segmenter(model: Model) -> Segmenter:
    if model.segmenter is None:
        raise InputError("In the paper's recipe a primitive is its code, so it cannot be changed.")
    return model.segmenter


def _composed(model: Model, name: str) -> bool:
    return all(lesson.name != name for lesson in model.lessons)


def _chain(model: Model, order: Sequence[int]) -> list[Use]:
    """A use of each primitive, so that the gaps from each end to the next start are least."""
    choices = {p: list(uses(model.lessons, p)) for p in set(order)}
    choices = {p: own[:: -(-len(own) // _MOST_USES_TRIED)] for p, own in choices.items()}
    chains, costs = [[use] for use in choices[order[0]]], np.zeros(len(choices[order[0]]))
    for primitive in order[1:]:
        ends: Floats = np.array([chain[-1].end for chain in chains])
        starts = np.array([use.start for use in choices[primitive]])
        totals = costs + np.abs(starts[:, None] - ends).max(axis=2) ** 2
        best = zip(totals.argmin(axis=1), choices[primitive], strict=True)
        chains, costs = [[*chains[i], use] for i, use in best], totals.min(axis=1)
    return chains[int(costs.argmin())]


def _script(chain: Sequence[Use]) -> Script:
    chunks = [Chunk(use.segment.primitive, use.segment.duration) for use in chain]
    return Script(chunks, np.array([use.manner for use in chain]), chain[0].start)


def _retrain(
    model: Model,
    labels: Sequence[int],
    names: Sequence[str],
    orders: dict[str, list[int]],
    seed: int,
    progress: Progress,
) -> Model:
    """Learn both levels anew, with other labels. `orders` has each behaviour's new primitives."""
    rng, settings = np.random.default_rng(seed), model.settings
    lessons = [replace(e, manners=0 * e.manners) for e in relabelled(model.lessons, labels)]
    fresh = describe(lessons, settings, rng)
    spare = [name for name in _numbered(len(fresh.names) + len(names)) if name not in names]
    primitives: Primitives = replace(fresh, names=(*names, *spare)[: len(fresh.names)])
    network = lower.new_network(lessons, primitives, settings, _segmenter(model).lens.time_scale)
    network.randomise(rng)
    lessons = lower.fit(network, lessons, primitives, settings, rng, progress)
    model = replace(model, primitives=primitives, lower=network, lessons=tuple(lessons))
    taught = scripts_of(lessons)
    scripts = {n: taught.get(n) or _script(_chain(model, order)) for n, order in orders.items()}
    return model.with_behaviours(scripts, rng)


def _numbered(count: int) -> list[str]:
    return [f"p{number}" for number in range(1, count + 1)]
