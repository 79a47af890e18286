"""From LeRobot's features to named channels, with their roles and units."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ff_description.chain import Chain
from ff_description.resources import urdf_path
from ff_description.robot import load_robot
from ff_description.robot.calibration import GRIPPER, GRIPPER_CLOSED, read_calibration
from ff_model.arrays import Floats, Integers
from ff_model.data.channels import COMMAND, Roles
from ff_model.errors import InputError, listing
from ff_recordings import notes
from ff_recordings.lerobot.units import AS_STORED, RADIANS, Conversion, conversion, unchanged
from ff_recordings.options import ReadOptions

STATE, ACTION, ENVIRONMENT = "observation.state", "action", "observation.environment_state"
POSITION = ".pos"
"""Ends the name of a servo's position."""

# Until 2025 the joints had this prefix, and were in degrees from the arm stretched out flat.
_EARLY = "main_"
_EARLY_DEGREES = {"shoulder_lift": (-1, 90), "elbow_flex": (1, -90)}
_SO_ARM = re.compile(r"(^|_)so[-_]?(10[01]|follower)", re.IGNORECASE)
_DERIVED = re.compile(r"[._](vel|velocity|velocities|qvel|effort|torque|current|load)$")


class Feature(NamedTuple):
    """(rows, n) values, and a name for each column if they have any."""

    values: Floats
    names: Sequence[str] = ()


class Channels(NamedTuple):
    """(rows, names) values, with the fields of a `RawRecording` that describe them."""

    names: tuple[str, ...]
    values: Floats
    joints: tuple[str, ...]
    units: dict[str, str]
    robot: Chain | None
    faults: list[str]


def interpret(
    features: Mapping[str, Feature], episodes: Integers, options: ReadOptions, robot_type: str = ""
) -> Channels:
    """The state is what was measured, the action its command, and other observations are senses.

    `episodes` has the number of each row's episode.
    """
    states, actions = _keys(features, STATE, "state"), _keys(features, ACTION, "actions")
    if not states and not actions:
        raise InputError(f"It has neither {STATE} nor {ACTION}, but {listing(features)}.")
    motors = list(read_calibration(options.calibration)) if options.calibration else []
    # An arm that was not measured is taken to have been where it was sent.
    stored = _columns(features, states or actions, motors)
    faults = [] if states else [f"It has no {STATE}, so its {ACTION} stands in for that."]
    sent = _paired(stored, features, actions if states else [], motors, faults)
    derived = [name for name in stored if _DERIVED.search(name) and _plain(name) not in sent]
    spare = {name: stored.pop(name) for name in derived if len(derived) < len(stored)}
    measured = {_plain(name): column for name, column in stored.items()}
    order = list(measured)
    posed = {order[i] for pose in Roles.of(order).poses for i in pose.columns}
    joints = [n for n in order if n not in posed and (n in sent or not sent.keys() & measured)]
    servos = [_plain(name) for name in stored if _plain(name) != name]
    joints = [name for name in order if name in joints or name in servos]
    so_arm = bool(_SO_ARM.search(robot_type))
    servos = servos or joints * bool(so_arm or motors or options.joint_unit)
    units: dict[str, str] = {}
    if names := servos or joints:
        positions = np.array([measured[name] for name in names], float).T
        if not servos:
            change = _unknown(positions)
        elif all(name.startswith(_EARLY) for name in stored) and not options.joint_unit:
            change = _early(names, so_arm)
        else:
            change = conversion(names, positions, episodes, options, so_arm)
        faults += change.faults
        for name, gain, offset, unit in zip(names, *change[:3], strict=True):
            for own, prefix in ((measured, ""), (sent, COMMAND)):
                if name in own and unit:
                    own[name], units[prefix + name] = own[name] * gain + offset, unit

    columns = measured | {COMMAND + name: column for name, column in sent.items()}
    left_out, asked = list(spare), set(options.channels or ())
    for key in (key for key in features if key not in (*states, *actions)):
        sense = key.startswith("observation.") and not key.startswith(STATE)
        named = _named(key, features[key], taken=[*columns, *spare])
        if sense and not _DERIVED.search(key):
            columns |= named
        else:
            spare |= named
            left_out += [key] * asked.isdisjoint(named)
    columns |= {name: column for name, column in spare.items() if name in asked}
    if left_out := [name for name in left_out if name not in asked]:
        faults.append(notes.left_out(left_out, "--channels does not name them"))
    robot = _robot(
        "so101" if so_arm else robot_type, [n for n in joints if units.get(n) != AS_STORED]
    )
    values = np.stack(list(columns.values()), axis=1, dtype=float)
    return Channels(tuple(columns), values, tuple(joints), units, robot, faults)


def _robot(name: str, joints: Sequence[str]) -> Chain | None:
    """The shipped robot of this name, if its joints are among those that are in radians."""
    if not (name.isidentifier() and urdf_path(name).is_file()):
        return None
    chain = load_robot(name).chain
    return chain if set(chain.names) <= set(joints) else None


def _keys(features: Mapping[str, Feature], key: str, alias: str) -> list[str]:
    """A feature, or else the parts into which a dataset has split it."""
    whole = [each for each in (key, alias) if each in features]
    return whole[:1] or [each for each in features if each.startswith(f"{key}.")]


def _plain(name: str) -> str:
    return name.removesuffix(POSITION).removeprefix(_EARLY)


def _has_names(feature: Feature) -> bool:
    return len(set(map(_plain, feature.names))) == len(feature.names) == feature.values.shape[1]


def _named(key: str, feature: Feature, taken: Sequence[str] = ()) -> dict[str, Floats]:
    """A feature's columns by their own names, or by its key where those are lacking or taken."""
    stem, count = key.removeprefix("observation."), feature.values.shape[1]
    names = list(feature.names)
    if not _has_names(feature):
        names = [f"{stem}{i + 1}" for i in range(count)] if count > 1 else [stem]
    elif not set(taken).isdisjoint(map(_plain, names)):
        names = [f"{stem}.{name}" for name in names]
    return dict(zip(names, feature.values.T, strict=True))


def _columns(
    features: Mapping[str, Feature], keys: Sequence[str], motors: Sequence[str]
) -> dict[str, Floats]:
    """The columns of the state or the action. Without names they are `motors`, or numbered."""
    if len(keys) == 1 and not _has_names(only := features[keys[0]]):
        count = only.values.shape[1]
        names = motors if len(motors) == count else [f"joint{i + 1}" for i in range(count)]
        return dict(zip(names, only.values.T, strict=True))
    columns: dict[str, Floats] = {}
    for key in keys:
        part = key.removeprefix(f"{STATE}.").removeprefix(f"{ACTION}.")
        columns |= _named(part, features[key], [*map(_plain, columns)])
    return columns


def _paired(
    stored: Mapping[str, Floats],
    features: Mapping[str, Feature],
    actions: Sequence[str],
    motors: Sequence[str],
    faults: list[str],
) -> dict[str, Floats]:
    """The actions, each under the name of the measurement that it commands, if there is one."""
    sent = {_plain(name): column for name, column in _columns(features, actions, motors).items()}
    names, nameless = [*map(_plain, stored)], not all(_has_names(features[k]) for k in actions)
    if len(sent) == len(names) and sent.keys().isdisjoint(names):
        pairs = zip(sent.values(), stored.values(), strict=True)
        if nameless or all(np.nanmean(abs(a - b)) <= np.nanstd(b) for a, b in pairs):
            faults.append(f"Its {ACTION} commands its state in order, as their names differ.")
            return dict(zip(names, sent.values(), strict=True))
    elif nameless and len(sent) != len(names):
        sent = {f"{ACTION}{i + 1}": column for i, column in enumerate(sent.values())}
    if alone := [name for name in sent if name not in names]:
        faults.append(f"Its state has no measurement for the commands {listing(alone)}.")
    return sent


def _unknown(positions: Floats) -> Conversion:
    """An arm of another kind is most often in radians, but may be in anything."""
    large = (np.abs(positions) > math.tau).any(axis=0)
    fault = (
        "Its state is too large for radians, and stays as stored. For an arm's joints, give "
        "the calibration file with --calibration, or the unit with --joint-unit."
    )
    if large.sum() > len(large) / 3:
        return unchanged([AS_STORED] * len(large), [fault])
    return unchanged([AS_STORED if each else "" for each in large], [])


def _early(names: Sequence[str], so_arm: bool) -> Conversion:
    """The early calibration, in which a gripper's 100 is a quarter turn from closed."""
    moved = _EARLY_DEGREES if so_arm else {}
    gain, offset = np.radians([moved.get(name, (1, 0)) for name in names]).T
    for index in (i for i, name in enumerate(names) if name == GRIPPER):
        gain[index], offset[index] = math.pi / 2 / 100, GRIPPER_CLOSED
    fault = "It has LeRobot's early calibration. Its degrees became radians"
    fault += f", and the zeros of {listing(moved)} moved to today's." if moved else "."
    return Conversion(gain, offset, [RADIANS] * len(names), [fault])
