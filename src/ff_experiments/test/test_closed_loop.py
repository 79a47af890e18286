"""Switching and situated behaviour, with the physics and the camera."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ff_experiments.tasks import pushing, situations
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_experiments.tasks.paper_task import LEFT, RIVALS, plan_lesson, sloppy
from ff_experiments.tasks.switching_task import learn_rivals, run_trial, teach
from ff_model.errors import InputError
from ff_model.learning.composition import compose
from ff_model.learning.continual import learn
from ff_model.learning.training import train
from ff_model.learning.verdict import verdict
from ff_model.policy import imagine
from ff_model.rnn.regression import Rule
from ff_recordings.reading import read_recordings
from ff_sim.imperfections import CHEAP, NOISY


@pytest.fixture(scope="module")
def model():
    return learn_rivals(0)


@pytest.fixture(scope="module")
def pusher():
    arm = OfflineArm(NOISY)
    take = arm.teach("push", next(pushing.lessons(arm.scene, np.random.default_rng(7))))
    return train([take]), take


@pytest.fixture
def failing():
    folder = Path(__file__).resolve().parents[4] / "shared" / "data" / "failing"
    if not folder.is_dir():
        pytest.skip("the failing inputs are not in ../shared/data")
    return folder


@pytest.mark.parametrize("imperfections", [NOISY, CHEAP])
def test_moving_the_object_switches_once_soon_and_without_a_jump(model, imperfections):
    trials = [run_trial(model, imperfections, 0, phase) for phase in (0.1, 0.4, 0.8)]
    assert [trial.switches for trial in trials] == [1, 1, 1]
    _, median, longest = sorted(trial.lag for trial in trials)
    assert median <= 5
    assert longest <= 20
    assert max(trial.largest_step for trial in trials) < 0.1


def test_a_switch_that_a_glitch_caused_is_taken_back(model):
    trial = run_trial(model, CHEAP, 0, None)
    assert trial.switches > 0
    assert trial.ended_as_begun


def test_any_order_is_composed_whose_conditions_can_hold(model):
    (_, push, _), (centre, curve, home) = (
        [model.primitives.names[chunk.primitive] for chunk in model.plan(name)]
        for name in ("seq4", "curve")
    )
    with pytest.raises(InputError, match=f"Step 2, {push}, needs object_y at"):
        compose(model, "x", [push, push])
    arm = OfflineArm()
    arm.place_object(*LEFT)
    policy = arm.policy(compose(model, "x", [curve, centre, home]))
    policy.reset("x")
    steps = list(arm.perform(policy))
    assert np.abs(np.diff([step.command for step in steps], axis=0)).max() < 0.1
    assert np.linalg.norm(arm.object - LEFT) < 0.002
    assert np.linalg.norm(arm.hand - arm.scene.home) < 0.015


@pytest.mark.parametrize(("k_top", "switches"), [(0.004, 1), (0.2, 0)])
def test_the_papers_rule_switches_unless_it_is_too_stiff(model, k_top, switches):
    rule = Rule(k_top, 0.1, 0.005, 6, 0.01, 0.9)
    assert run_trial(model, NOISY, 0, 0.25, rule).switches == switches


@pytest.mark.parametrize(
    ("place", "cause"), [((0.24, -0.6), "has not been seen"), ((0.395, 0.1), "mm out of reach")]
)
def test_it_says_why_and_does_not_move_if_it_cannot_see_or_reach_the_object(pusher, place, cause):
    arm = OfflineArm()
    arm.place_object(*place)
    home, policy = arm.hand, arm.policy(pusher[0])
    policy.reset("push")
    with pytest.raises(InputError, match=f"object .*{cause}"):
        list(arm.perform(policy))
    assert np.linalg.norm(arm.hand - home) < 0.002


def test_a_behaviour_that_goes_to_no_thing_does_not_run_into_one(model):
    arm = OfflineArm(NOISY)
    policy, place = arm.policy(model), arm.object
    policy.reset("seq5")
    with pytest.raises(InputError, match="object is in the arm's way"):
        list(arm.perform(policy))
    assert np.linalg.norm(arm.object - place) < 0.001


@pytest.mark.parametrize("shove", [False, True])
def test_after_a_hand_lets_go_it_neither_races_nor_skips_its_path(model, shove):
    lesson = teach(RIVALS, 1)[1]
    ours = situations.disturb(model, lesson, "ffmodel", shove, 10)
    assert (ours["later_speed_over_taught"] < 1.2, ours["path_missed_mm"] < 15) == (True, True)
    assert ours["spring_back_rad"] < 0.2
    assert situations.disturb(model, lesson, "replay", shove, 10)["later_speed_over_taught"] > 1.3


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.slow
def test_one_sloppy_push_serves_anywhere_and_only_a_closed_loop_follows_the_object(pusher, moved):
    rows = {
        who: [situations.push(*pusher, who, seed, moved) for seed in range(200, 204)]
        for who in situations.CONTROLLERS
    }
    assert [(row["miss_mm"] < 20, row["stopped"]) for row in rows["ffmodel"]] == [(True, "")] * 4
    assert not moved or np.median([row["miss_mm"] for row in rows["replay"]]) > 20


def test_the_hand_goes_round_an_object_that_lies_behind_its_home(pusher):
    arm = OfflineArm()
    arm.place_object(0.2, -0.2)
    policy, (first, *_) = arm.policy(pusher[0]), pusher[0].skill("push").task.outcomes
    policy.reset("push")
    for step in arm.perform(policy):
        if step.evidence.cursor > first.handling.start - 8:
            break
    assert arm.hand[1] < -0.22
    assert np.linalg.norm(arm.object - (0.2, -0.2)) < 0.003


def performed_and_imagined(model, name, place):
    """The hand's paths on the arm and in a dry run, and where the object ended."""
    arm = OfflineArm()
    arm.place_object(*place)
    policy = arm.policy(model)
    policy.reset(name)
    steps = [(step.sensed, arm.hand) for step in arm.perform(policy)]
    imagined = model.body.hand(imagine(model, name, steps[0][0]).values)[0][:, :2]
    return np.array([hand for _, hand in steps]), imagined, arm.object


def assert_alike(performed, imagined):
    assert situations.distances(performed, imagined).max() < 0.006
    assert situations.distances(imagined, performed).max() < 0.006


def test_with_two_takes_the_arm_does_what_the_dry_run_shows(model):
    arm, rng = OfflineArm(NOISY), np.random.default_rng(3)
    takes = [arm.teach("again", sloppy(plan_lesson("AO HO", arm.scene, rng), rng)) for _ in "ab"]
    assert_alike(*performed_and_imagined(learn(model, takes), "again", (0.28, 0.03))[:2])


def test_the_shared_two_takes_are_performed_as_the_dry_run_shows(model, failing):
    takes = [
        replace(each, name="again") for each in read_recordings(sorted(failing.glob("two_takes/*")))
    ]
    assert_alike(*performed_and_imagined(learn(model, takes), "again", (0.24, 0))[:2])


def test_the_shared_sloppy_pushes_both_count(failing):
    model = train(read_recordings(sorted(failing.glob("sloppy_pushes/*"))))
    assert [take.aside for take in model.takes] == ["", ""]
    assert np.linalg.norm(performed_and_imagined(model, "push", (0.28, 0))[2] - (0.28, 0.08)) < 0.02


def test_a_table_of_joints_finds_its_robot_by_its_hand_and_cannot_aim_without_one(pusher):
    take = replace(pusher[1], robot=None, joints=())
    assert train([take]).robot.names == pusher[1].joints
    blind = train([take.select([name for name in take.channels if not name.startswith("hand")])])
    assert "--robot" in verdict(blind, "push")
    arm = OfflineArm()
    arm.place_object(0.3, 0.02)
    policy = arm.policy(blind)
    policy.reset("push")
    with pytest.raises(InputError, match="from where it was taught"):
        list(arm.perform(policy))
