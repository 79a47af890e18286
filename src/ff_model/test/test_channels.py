"""Roles from names, and what the policy commands for each kind of recording."""

import numpy as np
import pytest

import ff_model
from ff_model.data import rotations
from ff_model.data.channels import Roles

HAND, CUBE = "hand_x hand_y hand_z", "cube_x cube_y cube_z"


@pytest.mark.parametrize(
    ("channels", "controlled", "things"),
    [
        (f"{HAND} gripper {CUBE} force_x force_y force_z", f"{HAND} gripper", ["cube"]),
        (f"joint1 joint2 {HAND} gripper {CUBE} command_joint1", "joint1 joint2 gripper", ["cube"]),
        (f"command_hand_x command_hand_y {CUBE} load", "hand_x hand_y", ["cube"]),
        (f"a b {CUBE}", "a b", ["cube"]),
        ("pen_x pen_y", "pen_x pen_y", []),
    ],
)
def test_names_give_the_roles(channels, controlled, things):
    roles = Roles.of(channels.split())
    assert (list(roles.controlled), [t.name for t in roles.things]) == (controlled.split(), things)


def test_a_thing_on_another_face_only_turns_the_hand_but_a_tilted_one_tilts_it():
    turn, (lying, tilted) = (
        rotations.about_z(0.5),
        rotations.from_vectors(np.array([[np.pi / 2, 0, 0], [0.5, 0, 0]])),
    )
    np.testing.assert_allclose(rotations.turn_of_thing(np.eye(3), turn @ lying), turn, atol=1e-9)
    np.testing.assert_allclose(rotations.turn_of_thing(np.eye(3), turn @ tilted), turn @ tilted)


def reach(command=None):
    """The hand goes to a goal, past a thing that does not matter."""
    share = (1 - np.cos(np.linspace(0, np.pi, 30)))[:, None] / 2
    hand = np.pad(share * [0.3, 0.1], [(3, 5), (0, 0)], "edge")
    columns = [hand, 0 * hand + [0.3, 0.1], 0 * hand + [0.15, 0.1]]
    names = ["hand_x", "hand_y", "goal_x", "goal_y", "mug_x", "mug_y"]
    if command:
        columns.append(command(hand, np.vstack([hand[1:], hand[-1:]])))
        names += ["command_hand_x", "command_hand_y"]
    return ff_model.Recording.of("reach", np.hstack(columns), 10, names)


@pytest.mark.parametrize(
    ("command", "obey"),
    [
        (None, lambda hand, told: told),
        (lambda hand, after: 1000 * after + 5, lambda hand, told: (told - 5) / 1000),
        (lambda hand, after: 20 * (after - hand), lambda hand, told: hand + told / 20),
    ],
)
def test_commands_are_on_the_scale_that_was_recorded(command, obey):
    policy, hand = ff_model.Policy(ff_model.train([reach(command)])), np.array([0.05, -0.1])
    policy.reset("reach")
    while policy.status == "running":
        told = policy.step({"hand_x": hand[0], "hand_y": hand[1], "goal_x": -0.1, "goal_y": 0.3})
        hand = obey(hand, np.array([told["hand_x"], told["hand_y"]]))
    assert policy.status == "succeeded"
    assert hand == pytest.approx([-0.1, 0.3], abs=0.005)


def test_a_policy_that_is_misused_says_how():
    policy = ff_model.Policy(ff_model.train([reach()]))
    with pytest.raises(ff_model.InputError, match="Call reset"):
        policy.step({})
    with pytest.raises(ff_model.InputError, match="It has: reach"):
        policy.reset("juggle")
    policy.reset("reach")
    with pytest.raises(ff_model.InputError, match="no number for hand_y"):
        policy.step({"hand_x": 0, "hand_z": 0})
    with pytest.raises(ff_model.InputError, match="one number"):
        policy.step({"hand_x": "left", "hand_y": 0})
