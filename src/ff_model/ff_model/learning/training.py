"""Learning both levels from recordings, without labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Flags
from ff_model.data.channels import Roles
from ff_model.data.recording import Recording, bridge_gaps, require_usable
from ff_model.data.scaling import Scaling
from ff_model.data.stillness import require_motion
from ff_model.errors import InputError, listing
from ff_model.learning.operators import with_operators
from ff_model.learning.recipes import recipe_for
from ff_model.learning.waits import tell_of_waits
from ff_model.levels.behaviour import scripts_of
from ff_model.levels.lower import Progress, quiet
from ff_model.model import Model
from ff_model.settings import Settings
from ff_model.takes.gathering import MergedTakes, gather
from ff_model.task.body import Body
from ff_model.task.robots import robot_of
from ff_model.task.settings import TASK


def train(
    recordings: Sequence[Recording],
    settings: Settings | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Model:
    """Find the primitives in the recordings, and learn a behaviour for each name.

    Args:
        recordings: With the same channels and rate. Those of one name are takes of one behaviour.
        settings: How to train.
        seed: The same seed gives the same model, on one kind of processor.
        progress: Called with the share of the lower level's training that is done, and its error.
    """
    recordings, lack = _with_same_things(recordings)
    model = with_moves(_fit(recordings, settings, seed, progress), seed)
    if lack and not model.trained_moves:
        _alike(lack)
    tell_of_waits(model, recordings)
    return model


def with_moves(model: Model, seed: int = 0, new: Sequence[str] = ()) -> Model:
    """A copy with the operators and routines that its takes show, after some are `new`."""
    return with_operators(model, partial(_fit, seed=seed), np.random.default_rng(seed), new)


def _fit(
    recordings: Sequence[Recording],
    settings: Settings | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Model:
    settings, rng = (settings or Settings()).with_recipes_sizes(), np.random.default_rng(seed)
    recordings = _alike(recordings)
    first = recordings[0]
    values = np.vstack([recording.values for recording in recordings])
    robot = robot_of(first.channels, values, next((r.robot for r in recordings if r.robot), None))
    own = {*first.joints, *_joints_of(first.channels, robot or first.robot)}
    joints = tuple(name for name in first.channels if name in own)
    body = Body.of(first.channels, joints, robot, values)
    taught = gather(body, recordings)
    agreed = [each.recording for each in taught]
    # A thing that only some takes have may be missing from the lessons.
    lacking = np.isnan(np.vstack([each.values for each in agreed])).all(axis=0)
    others = [np.where(lacking, each.values, np.nan) for each in recordings if lacking.any()]
    scaling = Scaling.fit(first.channels, [*(each.values for each in agreed), *others])
    scaled = [replace(each, values=scaling.scale(each.values)) for each in agreed]
    curve = []

    def note(done: float, error: float) -> None:
        curve.append(error / 4)  # The paper's scale is half as wide.
        progress(done, error)

    fitted = recipe_for(settings).fit(scaled, _generated(body, agreed), settings, rng, note)
    model = Model(
        rate=first.rate,
        channels=first.channels,
        joints=joints,
        robot=robot,
        rig=first.rig,
        settings=settings,
        scaling=scaling,
        segmenter=fitted.segmenter,
        primitives=fitted.primitives,
        lower=fitted.lower,
        lessons=tuple(fitted.lessons),
        behaviours={},
        curve=np.array(curve),
    )
    return with_takes(model, taught).with_behaviours(scripts_of(fitted.lessons), rng)


def with_takes(model: Model, taught: Sequence[MergedTakes]) -> Model:
    """A copy that keeps the takes from which its last lessons were made."""
    takes = list(model.takes)
    for own, lesson in zip(taught, model.lessons[-len(taught) :], strict=True):
        if len(own.takes) > 1:
            steps = model.segmenter.non_idle_steps(model.scaled(own.recording))
            takes += own.kept(lesson, steps, model.scaling)
    return replace(model, takes=tuple(takes))


def _generated(body: Body, lessons: Sequence[Recording]) -> Flags:
    """The channels that the lower level learns: not the things' turns, nor things that lie idle."""
    values = np.vstack([bridge_gaps(each.values) for each in lessons])
    generated = np.ones(values.shape[1], bool)
    size = np.linalg.norm(np.ptp(body.hand(values)[0], axis=0))
    for thing in body.roles.things:
        way = np.ptp(np.quantile(body.position(values, thing), [0.02, 0.98], axis=0), axis=0)
        generated[thing.columns] = np.linalg.norm(way) > TASK.outcome * size
        generated[thing.quaternion] = False
    return generated


def _joints_of(channels: Sequence[str], robot: Chain | None) -> tuple[str, ...]:
    """The channels that are a robot's joints or grippers, which a CSV file does not tell."""
    if robot is None:
        return ()
    grippers = [channels[column] for column in Roles.of(channels, channels).grippers]
    grippers += [robot.gripper.name] if robot.gripper else []
    return tuple(name for name in channels if name in (*robot.names, *grippers))


def _with_same_things(
    recordings: Sequence[Recording],
) -> tuple[Sequence[Recording], Sequence[Recording]]:
    """The recordings with every thing that any of them saw, and the originals if they differ.

    Takes of a routine may have different things. In any others, that is a mistake.
    """
    seen, unseen = dict[str, None](), set[str]()
    for each in recordings:
        for thing in Roles.of(each.channels, each.joints).things:
            names = [each.channels[column] for column in thing.columns]
            if np.isnan(each.values[:, thing.columns]).all():
                unseen.update(names)
            else:
                seen |= dict.fromkeys(names)
    padded = []
    for each in recordings:
        added = [name for name in seen if name not in each.channels]
        values = np.pad(each.values, [(0, 0), (0, len(added))], constant_values=np.nan)
        wide = replace(each, channels=(*each.channels, *added), values=values) if added else each
        kept = [name for name in wide.channels if name in seen or name not in unseen]
        padded.append(wide.select(kept) if 0 < len(kept) < len(wide.channels) else wide)
    same = all(a is b for a, b in zip(padded, recordings, strict=True))
    return padded, [] if same else recordings


def _alike(recordings: Sequence[Recording]) -> list[Recording]:
    """The recordings with their channels in one order, if they can be learned together."""
    if not recordings:
        raise InputError("There is no recording to learn from.")
    first = recordings[0]
    for recording in recordings:
        require_usable(recording, first.rate)
        if set(recording.channels) != set(first.channels):
            raise InputError(
                f"The recordings' channels differ, so choose some that all have. {first} has: "
                f"{listing(first.channels)}. {recording} has: {listing(recording.channels)}."
            )
        if np.isnan(recording.values).all():
            raise InputError(f"{recording} has no value in these channels.")
    alike = [recording.select(first.channels) for recording in recordings]
    known = np.any([np.isfinite(recording.values).any(axis=0) for recording in alike], axis=0)
    if not known.all():
        unknown = listing(np.array(first.channels)[~known])
        raise InputError(f"No recording has a value for {unknown}. Choose the other channels.")
    require_motion(alike)
    return alike
