from dataclasses import replace

import numpy as np
import pytest

from ff_interfaces.action import Perform
from ff_interfaces.msg import ArmState, Evidence, Plan
from ff_interfaces.srv import ClaimArm
from ff_model.control.recognition import Recalled
from ff_model.control.signals import BottomUp
from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_model.following.setback import Setback
from ff_model.learning.composition import bind, compose
from ff_model.learning.training import train
from ff_model.levels.schedule import ProgramRef
from ff_model.settings import Settings
from ff_model_node.goal import Goal
from ff_model_node.signals import read_evidence, read_plan, write_evidence, write_plan
from ff_ros.lease import Lease

FOLLOWING = ArmState(mode=ArmState.FOLLOWING, lease=7)


@pytest.fixture(scope="module")
def model():
    wave = 0.1 * np.cos(np.linspace(0, 6, 41))[:, None] * [1, 2]
    return train([Recording("wave", 10.0, ("joint", "mark_x"), wave)], Settings(lower_updates=500))


def new_goal(model, **request):
    return Goal(model, "digest", Perform.Goal(**request))


@pytest.fixture
def goal(model):
    goal = new_goal(model, behaviour="wave")
    goal.grant(Lease(ClaimArm.Response(lease=7, joint_names=["joint"], max_speeds=[1.0])))
    return goal


def test_the_plan_starts_once_the_arm_has_arrived_and_ends_once_it_has_settled(goal):
    idle = BottomUp(Recalled(0, 0, 0.0), 0.0)
    goal.watch(ArmState(mode=ArmState.APPROACHING, lease=7))
    assert (goal.advance(idle, None, 10.0), goal.plan.run) == (None, 0)
    goal.watch(FOLLOWING)
    assert (goal.advance(idle, None, 10.1), goal.plan.run) == (None, 1)
    assert goal.advance(replace(idle, run=1, cursor=1, moving=True), None, 10.2) == 0
    goal.watch(ArmState(mode=ArmState.FOLLOWING, lease=7, lagging=True))
    for _ in range(10):
        goal.advance(replace(idle, run=1, cursor=40, settled=True), None, 15.0)
    assert not goal.finished
    goal.watch(FOLLOWING)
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
        new_goal(model, behaviour="wave", **options)


@pytest.mark.parametrize("names", [("poor", []), ("wave", ["poor"])])
def test_a_behaviour_with_a_bad_verdict_runs_only_if_forced(model, names):
    poor = replace(model.behaviours["wave"], error=0.02)
    lessons = (*model.lessons, replace(model.lessons[0], name="poor"))
    model = replace(model, behaviours=model.behaviours | {"poor": poor}, lessons=lessons)
    request = {"behaviour": names[0], "alternatives": names[1]}
    with pytest.raises(InputError, match=r"'poor' is: Do not perform it\..* --force"):
        new_goal(model, **request)
    for option in ("force", "dry_run"):
        assert new_goal(model, **request, **{option: True}).memory.behaviour == names[0]


def test_a_program_whose_file_is_gone_is_refused_before_the_arm_is_claimed(model):
    bound = bind(model, "tap", ProgramRef("/absent.npz", {"joint": 0.1}), 2.0)
    with pytest.raises(InputError, match=r"/absent\.npz, which is gone"):
        new_goal(compose(bound, "x", ["tap", "p1"]), behaviour="x")


@pytest.mark.parametrize(
    "damage",
    [
        {"bias": [1.0]},
        {"speed": float("nan")},
        {"start": [0.0]},
        {"places": []},
        {"rule": [1.0]},
        {"rivals": [3]},
    ],
)
def test_a_plan_survives_its_message_unless_that_is_malformed(model, goal, damage):
    plan, message = goal.memory.plan(), Plan()
    write_plan(message, plan)
    np.testing.assert_equal(vars(read_plan(message, model).schedule), vars(plan.schedule))
    for name, value in damage.items():
        setattr(message, name, value)
    assert read_plan(message, model) is None


@pytest.mark.parametrize(
    "damage",
    [
        {"behaviour": 5},
        {"entry": 10**6},
        {"frames": [1.0]},
        {"biases": [1.0]},
        {"biases": [np.nan] * 4},
    ],
)
def test_malformed_evidence_is_left_out(model, damage):
    assert read_evidence(Evidence(), model) is not None
    assert read_evidence(Evidence(**damage), model) is None


def test_a_setback_survives_its_message(model):
    message, setback = Evidence(), Setback("cube is not in the gripper", 12, 3.5)
    write_evidence(message, BottomUp(Recalled(0, 0, 0.0), 0.0, setback=setback))
    assert read_evidence(message, model).setback == setback
