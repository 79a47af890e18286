import asyncio

import numpy as np
import pytest
import rclpy
from std_srvs.srv import Trigger

from arm_driver.parameters import create_arm, declare_limits
from ff_description.resources import shared_file
from ff_interfaces.msg import ArmState
from ff_interfaces.srv import SetTeaching
from ff_ros.client.graph_client import GraphError
from ff_ros.network import confinement
from harness import ffmodel, up, write_parameters, write_table
from servo_bus import CURRENT, DRIVE, ERROR, GOAL, HIGHEST, MODE, POSITION, PWM, TORQUE, ServoBus

TICKS = 4096 / (2 * np.pi)
START = [2248, 1848, 2148, 2348, 2100]
POSE = (np.array(START[:4]) - 2048) / TICKS
WORDS = ("--arm", "dynamixel", "--params-file", "port.yaml", "--only", "arm_driver")


@pytest.fixture
def bus(tmp_path):
    pytest.importorskip("dynamixel_sdk", reason="dynamixel-sdk is not installed")
    write_parameters("port.yaml", port=str(tmp_path / "port"))
    bus = ServoBus(tmp_path / "port", START)
    yield bus
    bus.unplug()


@pytest.fixture
def connect(bus):
    """Makes the arm of the shipped file, with no graph round it."""
    confinement.confine()
    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    shipped = shared_file("ff_bringup", "launch", "config", "dynamixel.yaml")
    words = ["--ros-args", "--params-file", str(shipped), "--params-file", "port.yaml"]
    node = rclpy.create_node("arm_driver", context=context, cli_args=words)
    yield lambda: create_arm(node, "dynamixel", declare_limits(node), 0.02)
    node.destroy_node()
    context.shutdown()


def move(arm, joint, angle):
    """Returns what the joint then reads."""
    pose = arm.read().positions
    pose[joint] = angle
    arm.write(pose, 0 * pose)
    return arm.read().positions[joint]


def largest_step(bus):
    return max(np.abs(np.diff(servo.path)).max(initial=0) for servo in bus.servos.values()) / TICKS


def sweep(steps):
    return write_table(
        "sweep.csv", [POSE + np.array([0.5 * np.sin(i / 10), 0, 0, 0]) for i in range(steps)]
    )


@pytest.mark.slow
def test_a_bad_cable_neither_stops_nor_jolts_the_arm(bus):
    bus.trouble = 0.05
    with up(*WORDS) as graph:
        graph.wait(1)
        assert [set(servo.path) for servo in bus.servos.values()] == [{ticks} for ticks in START]
        command = graph.run("replay", sweep(48))
        assert command.code == 0, command.err
    assert bus.troubles == {"drop", "delay", "corrupt"}
    assert np.abs(np.array(graph.poses) - POSE).max(axis=0) == pytest.approx(
        [0.5, 0, 0, 0], abs=0.02
    )
    assert largest_step(bus) < 0.1
    assert [servo.switches for servo in bus.servos.values()] == [[1]] * 5


def test_torque_goes_only_for_a_held_arm_and_returns_where_it_is_even_on_shutdown(bus):
    first = bus.servos[11]
    with up(*WORDS) as graph:
        with pytest.raises(GraphError, match="arm_is_held"):
            graph.client.call(SetTeaching, "arm/teach", limp=True)
        assert first.switches == [1]
        for left_at in (3000, 1000):
            graph.client.call(SetTeaching, "arm/teach", limp=False)
            graph.wait(0.7)
            assert len(set(first.path)) == 1
            graph.client.call(SetTeaching, "arm/teach", limp=True, arm_is_held=True)
            first.table[POSITION], first.path = left_at, [left_at]
            graph.wait(0.2)
    assert (first.switches, set(first.path)) == ([1, 0, 1, 0, 1], {1000})


@pytest.mark.slow
def test_after_an_unplugging_with_a_power_cut_the_arm_waits_for_resume(bus):
    with up(*WORDS) as graph:
        command = graph.start("replay", sweep(600))
        graph.wait_until_moving()
        bus.unplug()
        assert (command.finish(graph.client).code, "joint states" in command.err) == (1, True)
        fallen = bus.servos[12]
        fallen.table |= {TORQUE: 0, POSITION: 2300}
        fallen.path = [2300]
        bus.plug()
        graph.wait_for(lambda: graph.client.arm_state().mode == ArmState.STOPPED, "the stop")
        assert (graph.client.arm_state().reason, fallen.table[TORQUE]) == (
            "servo 12 lost its torque",
            0,
        )
        graph.client.call(Trigger, "arm/resume")
        assert graph.run("replay", sweep(5)).code == 0
    assert fallen.table[POSITION] == pytest.approx(START[1], abs=2)
    assert largest_step(bus) < 0.1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda servos: servos.pop(13), "do not all answer"),
        (lambda servos: servos[13].table.update({MODE: 1}), "operating mode of servo 13"),
        (lambda servos: servos[14].table.update({ERROR: 32}), "Servo 14 reports a hardware error"),
    ],
)
def test_a_bus_that_cannot_be_used_is_named_and_left_alone(bus, damage, cause):
    damage(bus.servos)
    command = ffmodel("up", *WORDS)
    assert (command.code, cause in command.err) == (2, True)
    assert not any(servo.switches for servo in bus.servos.values())


@pytest.mark.parametrize(("drive_mode", "closed", "wide"), [(5, 1429, 3182), (0, 2667, 914)])
def test_the_gripper_has_its_range_whichever_way_its_servo_counts(
    bus, connect, drive_mode, closed, wide
):
    gripper = bus.servos[15]
    gripper.table[DRIVE] = drive_mode
    arm = connect()
    for angle, ticks in ((arm.limits.lower[4], closed), (arm.limits.upper[4], wide)):
        move(arm, 4, angle)
        assert gripper.table[POSITION] == ticks


@pytest.mark.parametrize(("modes", "mode", "limit"), [({3, 4, 5}, 5, CURRENT), ({3, 4}, 3, PWM)])
def test_the_grip_is_limited_also_after_a_power_cut(bus, connect, modes, mode, limit):
    gripper = bus.servos[15]
    gripper.modes = modes
    for servo in bus.servos.values():
        servo.table |= {TORQUE: 1, GOAL: servo.table[POSITION]}
    arm = connect()
    assert [gripper.table[each] for each in (MODE, limit, TORQUE)] == [mode, 200, 1]
    gripper.cut_power()
    asyncio.run(arm.set_limp(False))
    assert [gripper.table[each] for each in (MODE, limit, TORQUE)] == [mode, 200, 1]
    assert set(gripper.path) == {START[4]}
    assert not any(bus.servos[servo].switches for servo in range(11, 15))


@pytest.mark.parametrize(
    ("left_at", "highest"), [(4300, 4095), (-200, 4095), (4090, 4095), (3300, 3000)]
)
def test_a_servo_guided_past_its_wrap_or_limit_holds_there_and_returns_the_same_way(
    bus, connect, left_at, highest
):
    base = bus.servos[11]
    base.table[HIGHEST] = highest
    arm = connect()
    asyncio.run(arm.set_limp(True))
    base.guide(left_at)
    asyncio.run(arm.set_limp(False))
    assert [servo.table[TORQUE] for servo in bus.servos.values()] == [1] * 5
    assert set(base.path) == {left_at}
    there = arm.read().positions[0]
    assert there == pytest.approx((left_at - 2048) / TICKS)
    for angle in np.linspace(there, 0, 50):
        assert move(arm, 0, angle) == pytest.approx(angle, abs=1 / TICKS)
    asyncio.run(arm.set_limp(True))
    asyncio.run(arm.set_limp(False))
    assert (base.path[-1], base.table[MODE], largest_step(bus) < 0.1) == (2048, 3, True)


def test_a_power_cut_after_a_wrap_costs_no_turn(bus, connect):
    base = bus.servos[11]
    base.guide(4300)
    arm = connect()
    move(arm, 0, 1.0)
    base.cut_power()
    asyncio.run(arm.set_limp(False))
    assert arm.read().positions[0] == pytest.approx(1.0, abs=1 / TICKS)
    assert set(base.path) == {4300, round(2048 + TICKS)}
