"""What the arrays of robomimic's and ALOHA's files mean."""

import json
import re
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.channels import COMMAND, HAND
from ff_model.errors import InputError
from ff_recordings.options import ReadOptions
from ff_recordings.table.table import Table
from ff_ros.topics.channels import AXES

# Neither states its rate in a number of its own. These are the rates of their recording scripts.
_ALOHA_RATE, _ROBOMIMIC_RATE = 50.0, 20.0
_ALOHA_ARM = (
    "waist",
    "shoulder",
    "elbow",
    "forearm_roll",
    "wrist_angle",
    "wrist_rotate",
    "gripper",
)
_OBSERVED = re.compile(r"obs/[^/]+")
_HAND = re.compile(r"obs/(robot(?P<arm>\d)_eef|ee)_pos")
_OF_SIMULATOR = ("model_file", "env_args")
# What each kind of MuJoCo's joints has in qpos, and how many velocities. Any other has one of each.
_FREE, _BALL = ("_x", "_y", "_z", "_qw", "_qx", "_qy", "_qz"), ("_qw", "_qx", "_qy", "_qz")
_JOINT_KINDS = {"free": (_FREE, 6), "ball": (_BALL, 3)}


def apply_layout(table: Table, leaves: Mapping[str, Any], options: ReadOptions) -> bool:
    """Name the columns of a known layout, and give its rate. Returns whether it is one."""
    if "observations/qpos" in table.columns:
        _aloha(table)
        usual = _ALOHA_RATE
    elif "actions" in table.columns and any(map(_OBSERVED.fullmatch, table.columns)):
        _robomimic(table)
        usual = _ROBOMIMIC_RATE
        for text in (v for k, v in leaves.items() if k.endswith("env_args") and isinstance(v, str)):
            table.rate = json.loads(text).get("env_kwargs", {}).get("control_freq")
    elif "states" in table.columns and any(key.endswith(_OF_SIMULATOR) for key in leaves):
        _simulator_states(table, str(leaves.get("model_file")))
        return True
    else:
        return False
    table.columns = {re.sub("^obs(ervations)?/", "", k): v for k, v in table.columns.items()}
    table.spare = {re.sub("^obs(ervations)?/", "", name) for name in table.spare}
    if not (table.rate or options.row_rate or any("time" in name for name in table.columns)):
        table.rate = usual
        table.faults.append(f"It is read at {usual:g} Hz, as its layout has. Else give --row-rate.")
    return True


def _aloha(table: Table) -> None:
    table.leave_out(list(table.columns.keys() & {"compress_len"}), "they are the images' sizes")
    joints = [f"{side}_{joint}" for side in ("left", "right") for joint in _ALOHA_ARM]
    for name, prefix in (("action", COMMAND), ("observations/qpos", "")):
        if np.shape(table.columns.get(name, ()))[1:] == (len(joints),):
            own = zip(joints, table.columns.pop(name).T, strict=True)
            table.columns = {prefix + joint: values for joint, values in own} | table.columns
            table.joints = joints


def _simulator_states(table: Table, scene: str) -> None:
    """robosuite's raw demonstrations: the time, qpos and qvel of the joints in a scene's MJCF."""
    names, speeds = list[str](), 0
    # Early files only name the scene's file.
    bodies = ElementTree.fromstring(scene).iter("body") if scene.startswith("<") else ()
    for joint in (part for body in bodies for part in body if part.tag in ("joint", "freejoint")):
        parts, count = _JOINT_KINDS.get(joint.get("type", joint.tag[:4]), (("",), 1))
        name = joint.get("name", f"joint{len(names) + 1}")
        names += [re.sub(r"_j(oi)?nt\d*$", "", name) + part if part else name for part in parts]
        speeds += count
    states = table.columns["states"]
    if states.shape[1:] != (1 + len(names) + speeds,):
        raise InputError(
            f"{table.path} has only the simulator's states, without a scene that names them. "
            "Add the observations with robomimic's dataset_states_to_obs.py."
        )
    table.leave_out(list(table.columns), "only the positions among the states are used")
    table.columns |= dict(zip(["time_s", *names], states.T, strict=False))
    table.joints = [name for name in names if re.match(r"(robot|gripper)\d_", name)]


def _robomimic(table: Table) -> None:
    columns, named = table.columns, dict[str, Floats]()
    for hand in filter(None, map(_HAND.fullmatch, list(columns))):
        second = "" if hand["arm"] in (None, "0") else hand["arm"]
        place, stem = columns.pop(hand.string), hand.string.removesuffix("_pos")
        pose = np.hstack([place, columns.pop(f"{stem}_quat", place[:, :0])])
        named |= {f"{HAND}{second}_{a}": v for a, v in zip(AXES, pose.T, strict=False)}
        fingers = columns.pop(re.sub("(?<=_)eef$|ee$", "gripper_qpos", stem), None)
        fingers = columns.pop("obs/gripper_states", None) if fingers is None else fingers
        if fingers is not None:
            # Two fingers slide in opposite directions, and their distance is the opening.
            fingers = fingers.reshape(len(place), -1)
            named[f"gripper{second}"] = (
                fingers[:, 0] - fingers[:, 1] if fingers.shape[1] == 2 else fingers[:, 0]
            )
        if "obs/object" in columns and not second:
            named |= _things(columns["obs/object"], place)
    if "gripper" in named and "gripper1" not in named and columns["actions"].ndim == 2:
        named[f"{COMMAND}gripper"] = columns["actions"][:, -1]
    table.leave_out(["actions"], "they are steps for a controller, of which only the grip is used")
    others = [name for name in columns if not name.startswith("obs/") and name != "actions"]
    others += ["obs/object"] * ("object_x" in named)
    repeats = [name for name in others if "time" not in name]
    table.leave_out(repeats, "they repeat the observations or keep score")
    table.columns = named | columns


def _things(state: Floats, hand: Floats) -> dict[str, Floats]:
    """The poses in the world among an object state, which also has poses relative to the hand."""
    poses, start = [], 0
    while state.ndim == 2 and start + len(AXES) <= state.shape[1]:
        pose = state[:, start : start + len(AXES)]
        # The first row of a relative pose may be all zeros.
        is_pose = np.allclose(np.linalg.norm(pose[1:, 3:], axis=1), 1, atol=1e-4)
        poses += [pose] * is_pose
        start += len(AXES) if is_pose else 1
    reaches = [np.linalg.norm(pose[1:, :3] - hand[1:], axis=1) for pose in poses]

    def is_relative(pose: Floats) -> bool:
        length = np.linalg.norm(pose[1:, :3], axis=1)
        return any(np.median(np.abs(length - reach)) < 0.005 for reach in reaches)

    things = [pose for pose in poses if not is_relative(pose)]
    return {
        f"object{i + 1 if i else ''}_{axis}": values
        for i, pose in enumerate(things)
        for axis, values in zip(AXES, pose.T, strict=True)
    }
