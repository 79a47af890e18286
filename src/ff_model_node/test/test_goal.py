from types import SimpleNamespace

import numpy as np
import pytest
from ff_model_node.plans import read_schedule

from ff_interfaces.action import Perform
from ff_interfaces.msg import ArmState, Evidence, Plan
from ff_model.errors import InputError
from ff_model.recording import Recording
from ff_model.settings import Settings
from ff_model.training import train
from ff_model_node.goal import Goal

FOLLOWING = ArmState(mode=ArmState.FOLLOWING, lease=7)


@pytest.fixture(scope="module")
def model():
    wave = 0.1 * np.cos(np.linspace(0, 6, 41))[:, None] * [1, 2]
    return train([Recording("wave", 10.0, ("joint", "mark_x"), wave)], Settings(lower_updates=500))


@pytest.fixture
def goal(model):
    goal = Goal(model, "digest", Perform.Goal(behaviour="wave"))
    goal.grant(SimpleNamespace(success=True, lease=7, joint_names=["joint"], max_speeds=[1.0]))
    return goal


def test_the_schedule_starts_once_the_arm_has_arrived_and_ends_once_it_has_settled(goal):
    goal.watch(ArmState(mode=ArmState.APPROACHING, lease=7))
    assert (goal.advance(100), len(goal.plan.phase)) == (None, 0)
    assert goal.plan.posture == pytest.approx([0.1])
    goal.watch(FOLLOWING)
    running = [step for step in range(101, 144) if goal.advance(step) is not None]
    assert (running, goal.finished) == (list(range(102, 142)), False)
    goal.watch(ArmState(mode=ArmState.FOLLOWING, lease=7, lagging=True))
    goal.advance(150)
    assert not goal.finished
    goal.watch(FOLLOWING)
    goal.advance(151)
    assert goal.finished


def test_a_goal_ends_with_the_drivers_reason(goal):
    with pytest.raises(InputError, match="blocked"):
        goal.watch(ArmState(ended_lease=7, reason="blocked"))


def test_a_silent_topic_is_borne_for_a_second(goal):
    assert goal.check_evidence(
        Evidence(step=50, model_digest="digest", channels=["joint", "mark_x"])
    )
    assert goal.check_evidence(Evidence(step=60, model_digest="digest", channels=["joint"]))
    with pytest.raises(InputError, match="Nothing publishes mark_x"):
        goal.check_evidence(Evidence(step=61, model_digest="digest", channels=["joint"]))


@pytest.mark.parametrize("options", [{"repeat": 0}, {"speed": 0.0}, {"speed": float("nan")}])
def test_a_bad_request_is_refused(model, options):
    with pytest.raises(InputError, match="repeat must be"):
        Goal(model, "digest", Perform.Goal(behaviour="wave", **options))


@pytest.mark.parametrize("bias", [[1.0] * 3, [1.0, 1.0, 1.0, float("nan")]])
def test_a_malformed_plan_has_no_schedule(bias):
    assert read_schedule(Plan(primitive=[0], phase=[0.0], pace=[1.0], bias=bias), 4) is None
