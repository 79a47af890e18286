import asyncio
import json
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import rclpy
from sensor_msgs.msg import JointState

import sts_bus as sts
from arm_driver.control_loop import ControlLoop
from arm_driver.parameters import create_arm, declare_limits
from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_description.resources import shared_file
from ff_model.errors import InputError
from ff_recordings.reading import read_raw
from ff_ros.network import confinement, qos
from harness import PATIENCE, up, write_parameters, write_table
from sts_bus import GOAL, NAMES, POSITION, STATUS, TICKS, TORQUE, StsBus

POSE = np.array([0.2, -0.5, 0.6, 0.7, -0.3, 0.4])


@pytest.fixture
def buses(tmp_path, monkeypatch):
    pytest.importorskip("scservo_sdk", reason="ftservo-python-sdk is not installed")
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", str(folder := tmp_path / "calibration"))
    both = [StsBus(tmp_path / name, POSE, folder, name == "leader") for name in ("arm", "leader")]
    yield both
    for each in both:
        if each.link.is_symlink():
            each.unplug()


@pytest.fixture
def bus(buses):
    return buses[0]


@pytest.fixture
def leader(buses):
    return buses[1]


@pytest.fixture
def connect(bus):
    """Makes the arm of the shipped file, with no graph round it."""
    confinement.confine()
    context = rclpy.Context()
    rclpy.init(args=[], context=context)

    def connect(**parameters):
        write_parameters("mine.yaml", **{"port": "arm"} | parameters)
        shipped = shared_file("ff_bringup", "launch", "config", "so101.yaml")
        words = ["--ros-args", "--params-file", str(shipped), "--params-file", "mine.yaml"]
        node = rclpy.create_node("arm_driver", context=context, cli_args=words)
        return create_arm(node, "feetech", declare_limits(node), 0.02)

    yield connect
    context.shutdown()


def until(done, step):
    deadline = time.monotonic() + PATIENCE
    while not done():
        assert time.monotonic() < deadline
        step()


def fresh(read):
    """The next result that is new. The bus has then obeyed all that was sent before."""
    results = [None, read()]
    until(
        lambda: results[-1] is not None and len(results) > 2 and results[-1] is not results[1],
        lambda: results.append(read()),
    )
    return results[-1]


def move(arm, pose):
    arm.write(pose, 0 * pose)
    arm._bus.read_confirmed(arm._torque)
    return fresh(arm.read).positions


def has_stayed(bus):
    return all(len(set(servo.path)) == 1 for servo in bus.servos.values())


def largest_step(bus):
    joints = list(bus.servos.values())[:5]
    return max(np.abs(np.diff(servo.path)).max(initial=0) for servo in joints) / TICKS


def recalibrate(bus, servo, lowest, highest):
    bus.servos[servo].table |= {sts.LOWEST: lowest, sts.HIGHEST: highest}
    motors = json.loads(bus.file.read_text())
    motors[NAMES[servo - 1]] |= {"range_min": lowest, "range_max": highest}
    bus.file.write_text(json.dumps(motors))


def test_it_starts_where_it_is_over_a_bad_cable_and_stores_nothing(bus, connect):
    bus.trouble, bus.servos[5].table[sts.PHASE] = 0.15, 28
    stored = [dict(servo.stored) for servo in bus.servos.values()]
    arm = connect()
    until(lambda: bus.troubles == {"drop", "delay", "corrupt"}, arm.read)
    assert (bus.column(TORQUE), has_stayed(bus)) == ([1] * 6, True)
    assert fresh(arm.read).positions == pytest.approx(POSE, abs=1 / TICKS)
    assert (bus.column(sts.STRENGTH), bus.column(sts.PHASE)) == ([1000] * 5 + [500], [12] * 6)
    assert bus.column(sts.SPEED)[:5] == [1304] * 5
    assert arm.limits.upper == pytest.approx([1.994, 1.818, 1.695, 1.779, 2.841, 1.745], abs=1e-3)
    arm.close()
    assert (bus.column(TORQUE), bus.column(sts.SPEED)) == ([1] * 6, [0] * 6)
    assert [servo.stored for servo in bus.servos.values()] == stored


@pytest.mark.parametrize(
    ("damage", "parameters", "cause"),
    [
        (lambda bus: bus.file.unlink(), {}, "No file in .* Run lerobot-calibrate"),
        (None, {"port": "leader"}, "is no follower, but the leader"),
        (None, {"calibration": "calibration/teleoperators/so_leader/leader.json"}, "another arm"),
        (None, {"leader": "absent"}, "Cannot open the serial port absent: it does not exist"),
        (None, {"urdf": "open_manipulator_x"}, "Its robot is so101"),
        (lambda bus: recalibrate(bus, 2, 3, 4090), {}, "shoulder_lift goes from -3.13"),
        (lambda bus: recalibrate(bus, 3, 2000, 2100), {}, "from end to end"),
        (lambda bus: bus.servos[3].table.update({sts.MODE: 1}), {}, "elbow_flex is not in pos"),
        (lambda bus: bus.servos.pop(4), {}, "Check the cable to servo 4"),
    ],
)
def test_an_arm_that_cannot_be_used_is_named_and_left_alone(
    bus, leader, connect, damage, parameters, cause
):
    if damage:
        damage(bus)
    with pytest.raises(InputError, match=cause):
        connect(**parameters)
    assert not any(servo.switches for each in (bus, leader) for servo in each.servos.values())


def test_the_torque_returns_where_it_was_left_even_beyond_the_calibrated_range(bus, connect):
    arm = connect()
    asyncio.run(arm.set_limp(True))
    move(arm, POSE)
    assert bus.column(TORQUE) == [0] * 6
    bus.guide(left := np.array([2.3, 0.1, -1.9, 0, 3.0, 1.0]))
    bus.trouble = 0.1
    asyncio.run(arm.set_limp(False))
    bus.trouble = 0
    assert move(arm, left) == pytest.approx(left, abs=1 / TICKS)
    assert (bus.column(TORQUE), largest_step(bus) <= 1 / TICKS) == ([1] * 6, True)
    move(arm, POSE)
    arm.close()
    assert list(zip(bus.column(sts.LOWEST), bus.column(sts.HIGHEST), strict=True)) == sts.RANGES


def test_after_a_power_cut_no_goal_goes_out_until_it_resumes_where_it_fell(bus, connect):
    loop = ControlLoop(arm := connect(), lambda: None)
    assert loop.try_start()
    loop.safety.reference.follow_limp_arm()
    bus.unplug()
    assert arm.read() is arm.read()
    for servo in bus.servos.values():
        servo.cut_power()
    bus.guide([0.2, 0.3, 1.0, 0.7, -0.3, 0.4])
    bus.plug()
    until(lambda: arm.fault, arm.read)
    move(arm, POSE)
    assert ("lost its torque" in arm.fault, bus.column(TORQUE)) == (True, [0] * 6)
    asyncio.run(loop.resume())
    assert not loop.safety.reference.active
    assert (bus.column(TORQUE), bus.column(sts.STRENGTH)[5], has_stayed(bus)) == (
        [1] * 6,
        500,
        True,
    )


def test_an_arm_that_is_replugged_in_the_place_of_another_gets_no_torque(bus, leader, connect):
    arm = connect()
    bus.servos = leader.servos
    until(lambda: arm.fault, arm.read)
    with pytest.raises(InputError, match="another arm"):
        asyncio.run(arm.set_limp(False))
    assert leader.column(TORQUE) == [0] * 6


@pytest.mark.parametrize("tripped", [False, True])
def test_an_overloaded_joint_is_relieved_and_keeps_its_torque(bus, connect, tripped):
    lift, jaw = bus.servos[2], bus.servos[6]
    lift.table[sts.OVERLOAD_TIME] = 250 if tripped else 10
    jaw.table |= {sts.OVERLOAD_TIME: 0, sts.OVERLOAD_PERCENT: 25}
    arm = connect()
    lift.stops = (lift.table[POSITION], 4095)
    jaw.stops = (jaw.table[POSITION], 4095)
    move(arm, POSE - [0, 0, 0, 0, 0, 0.5])
    jaw.table[STATUS] = sts.OVERLOADED
    fresh(arm.read)
    assert not arm.fault
    move(arm, POSE - [0, 0.1 if tripped else 0.2, 0, 0, 0, 0.5])
    lift.table[STATUS] |= tripped * sts.OVERLOADED
    until(lambda: arm.fault and not lift.table[sts.LOAD], arm.read)
    assert arm.fault == "the servo of shoulder_lift is overloaded"
    assert (lift.table[STATUS], bus.column(TORQUE), has_stayed(bus)) == (0, [1] * 6, True)
    assert jaw.table[GOAL] < jaw.table[POSITION]


def test_a_hot_servo_keeps_the_arm_stopped(bus, connect):
    bus.servos[3].table[STATUS] = sts.HOT
    loop = ControlLoop(arm := connect(), lambda: None)
    until(lambda: arm.fault, arm.read)
    assert loop.try_start()
    with pytest.raises(InputError, match="elbow_flex is too hot"):
        asyncio.run(loop.resume())


def test_the_leader_gives_the_followers_angles_and_does_not_wrap(leader, connect):
    leader.servos[1].table[TORQUE] = 1
    arm = connect(leader="leader")
    arm.leader.begin()
    assert leader.column(TORQUE) == [0] * 6
    for roll, trigger, jaws in ((3.0, 2040, -0.174), (3.3, 3250, 1450 / TICKS - 0.174)):
        leader.guide([*POSE[:4], roll, 0])
        leader.servos[6].guide(trigger)
        arm.leader._bus.read_confirmed(arm._torque)
        assert fresh(arm.leader.read) == pytest.approx([*POSE[:4], roll, jaws], abs=1 / TICKS)


def test_the_options_reach_the_driver():
    Path("mine.json").touch()
    graph = describe(Choices(arm="feetech", port="a", leader="b", calibration="mine.json"))
    wanted = {"port": "a", "leader": "b", "calibration": str(Path("mine.json").resolve())}
    assert graph.processes[0].parameters == {"arm": "feetech"} | wanted
    with pytest.raises(InputError, match="takes no leader"):
        describe(Choices(leader="b"))


@pytest.mark.slow
def test_a_lesson_from_a_far_leader_holds_its_commands_and_survives_its_unplugging(bus, leader):
    bus.trouble = leader.trouble = 0.03
    far, jaw = POSE + np.array([0.5, 0, -0.2, 0, 0.4, 0]), bus.servos[6]
    leader.guide(far)
    jaw.stops = (2200, 4095)
    words = ("--arm", "feetech", "--port", "arm", "--leader", "leader")
    with up(*words, "--only", "arm_driver,recorder") as graph:
        assert has_stayed(bus)
        # The end of an earlier motion's command is not the leader's.
        assert graph.run("replay", write_table("stay.csv", [POSE] * 3, names=NAMES)).code == 0
        lesson = graph.start("teach", "grip", "--countdown", 0, "--duration", 600)
        graph.wait_for(lambda: "Recording." in lesson.err or lesson.code, "the take")
        there = pytest.approx(bus.ticks(far)[:5], abs=2)
        graph.wait_for(lambda: bus.column(POSITION)[:5] == there, "the leader's pose")
        leader.servos[6].guide(2040)
        graph.wait_for(lambda: jaw.table[GOAL] == 2030, "the squeeze")
        leader.unplug()
        assert lesson.finish(graph.client).code == 1
        assert "the leader arm fell silent" in lesson.err
    assert [servo.switches for servo in bus.servos.values()] == [[1]] * 6
    assert largest_step(bus) < 0.05
    take = read_raw(Path("recordings/grip-1")).sample(10, ["gripper", "command_gripper"])
    assert np.nanmin(take.values, axis=0) == pytest.approx([170 / TICKS - 0.174, -0.174], abs=0.01)


@pytest.mark.slow
def test_nobody_is_told_to_let_go_of_a_limp_arm_whose_cable_is_out(bus):
    with up("--arm", "feetech", "--port", "arm", "--only", "arm_driver,recorder") as graph:
        words = ("--held", "--countdown", 0, "--keys-only")
        lesson = graph.start("teach", "wave", *words, stdin=subprocess.PIPE, bufsize=0)
        graph.client.watch(JointState, "joint_states", qos.SENSOR)
        graph.wait_for(lambda: "joint_states" in graph.client.latest, "joint states")
        graph.wait_for(lambda: "Recording starts" in lesson.err or lesson.code, "the lesson")
        lesson.process.stdin.write(b"\n")
        graph.wait_for(lambda: "Recording." in lesson.err or lesson.code, "the take")
        bus.guide(POSE + 0.1)
        seen, moved = graph.client.latest, pytest.approx(POSE + 0.1, abs=0.01)
        graph.wait_for(lambda: np.array(seen["joint_states"].position) == moved, "the motion")
        bus.unplug()
        lesson.process.stdin.write(b"\n")
        assert lesson.finish(graph.client).code == 1
        assert ("Keep holding" in lesson.err, "Let go" in lesson.err) == (True, False)
        bus.guide(POSE + 0.3)
        bus.plug()
        graph.wait_for(lambda: bus.column(TORQUE) == [1] * 6, "the torque")
    assert has_stayed(bus)
