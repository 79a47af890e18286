import numpy as np
import pytest
from std_srvs.srv import Trigger

from ff_interfaces.msg import ArmState
from ff_interfaces.srv import SetTeaching
from ff_ros.client import GraphError
from harness import ffmodel, up, write_parameters, write_table
from servo_bus import ERROR, MODE, POSITION, TORQUE, ServoBus

TICKS = 4096 / (2 * np.pi)
START = [2248, 1848, 2148, 2348, -20]
POSE = (np.array(START[:4]) - 2048) / TICKS
WORDS = ("--arm", "dynamixel", "--params-file", "port.yaml", "--only", "arm_driver")


@pytest.fixture
def bus(tmp_path):
    pytest.importorskip("dynamixel_sdk", reason="dynamixel-sdk is not installed")
    write_parameters("port.yaml", port=str(tmp_path / "port"))
    bus = ServoBus(tmp_path / "port", START)
    yield bus
    bus.unplug()


def largest_step(bus):
    return max(np.abs(np.diff(servo.path)).max(initial=0) for servo in bus.servos.values()) / TICKS


def sweep(steps):
    return write_table(
        "sweep.csv", [POSE + np.array([0.5 * np.sin(i / 10), 0, 0, 0]) for i in range(steps)]
    )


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
