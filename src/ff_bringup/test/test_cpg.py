"""Motor programs on a graph in lock step. Where the hand was is judged by the URDF."""

import math
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from cpg_controller import archive, program
from cpg_controller.paper import cma
from cpg_controller.paper.tasks import POSITION
from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_bringup.supervisor import Supervisor
from ff_description.robot import load_robot
from ff_experiments.demo.tapping import learn_tapping
from ff_interfaces.action import Babble, RunProgram
from ff_interfaces.msg import ArmCommand, ArmState, Plan, Press, ProgramCall, Tracks
from ff_interfaces.srv import AdjustProgram, ClaimArm, PlaceObject, ReleaseArm, StepSimulation
from ff_model.arrays import interpolate
from ff_ros.client.goals import run_goal
from ff_ros.client.graph_client import GraphClient, GraphError
from ff_ros.network import qos
from ff_ros.topics.messages import header_at, seconds
from harness import JOINTS, PATIENCE, Command, ffmodel, up
from stand_in import Bringup

TASK = """
buttons:
  - {name: a, x: 0.19, y: -0.13, time: 0}
  - {name: b, x: 0.25, y: -0.13, time: 2}
  - {name: c, x: 0.24, y: -0.09, time: 3}
duration: 5
shift: 0.02
centre: [0.24, 0.02]
"""
BUTTONS = {"a": (0.19, -0.13), "b": (0.25, -0.13), "c": (0.24, -0.09)}


class Table:
    """Steps the simulator, and logs the joints and the presses."""

    def __init__(self, client, urdf):
        self.client, self.chain, self.time = client, load_robot(urdf).chain, 0.0
        self.joints, self.presses = [], []
        client.watch(Tracks, "tracks")
        client.node.create_subscription(JointState, "joint_states", self._log, qos.STREAM)
        client.node.create_subscription(Press, "cpg/presses", self.presses.append, qos.STREAM)
        client.service(AdjustProgram, "cpg/adjust", PATIENCE)
        client.wait_for(self.step, "the tracker", PATIENCE)

    def _log(self, message):
        self.joints.append([seconds(message.header.stamp), *message.position])

    def step(self):
        self.time = seconds(self.client.call(StepSimulation, "sim/step", PATIENCE).frame)
        return self.client.spin_until(self._tracked, 1.0)

    def _tracked(self):
        tracks = self.client.latest.get("tracks")
        return tracks and seconds(tracks.header.stamp) > self.time - 1e-3

    def run_for(self, duration):
        for _ in range(round(10 * duration)):
            self.step()

    def poses(self, times):
        log = np.array(self.joints)
        return interpolate(times, log[:, 0], log[:, 1:])

    def hand(self, times):
        return self.chain.hand(self.poses(times))

    def play(self, path, events=None, **wishes):
        """Run a program. `events` has what to do after that many presses."""
        self.presses.clear()
        events = dict(events or {})

        def wait():
            self.step()
            events.pop(len(self.presses), lambda: None)()

        result = run_goal(
            self.client, RunProgram.Goal(path=str(path.resolve()), **wishes), wait=wait
        )
        return result, np.array([seconds(press.header.stamp) for press in self.presses])

    def command(self, *words):
        command = Command("cpg", *words)
        self.client.wait_for(lambda: self.step() and command.code is not None, "its end", PATIENCE)
        return command

    def object(self):
        tracks = self.client.latest["tracks"]
        return tracks.x[tracks.names.index("object")], tracks.y[tracks.names.index("object")]


@contextmanager
def table_of(urdf, arm="sim"):
    nodes = {"without": "lower_rnn,higher_rnn,recorder", "lock_step": True, "headless": True}
    choices = Choices(arm=arm, params_file="" if urdf == "arm" else urdf, **nodes)
    with GraphClient() as client, Supervisor(describe(choices)) as supervisor:
        client.check = supervisor.check
        yield Table(client, urdf)


def train_the_task(*options):
    Path("three.yaml").write_text(TASK)
    command = ffmodel("cpg", "train", "three.yaml", *options)
    assert command.code == 0, command.err
    return Path("three.npz")


def presses_in_order_while_speed_and_position_change(table, path):
    def adjust(**wishes):
        return lambda: table.client.call(AdjustProgram, "cpg/adjust", **wishes)

    def move_object():
        table.client.call(PlaceObject, "sim/place", x=0.225, y=0.035)

    table.client.call(PlaceObject, "sim/place", x=0.255, y=0.03)
    events = {3: adjust(speed=[0.5], shift=[0.02, -0.02]), 6: adjust(speed=[1.0], follow="object")}
    result, times = table.play(path, events | {9: move_object}, repeat=4)
    assert result.success, result.message
    assert [press.button for press in table.presses] == list("abc" * 4)
    assert np.diff(times)[[0, 1, 4, 9, 10]] == pytest.approx([2, 1, 2, 2, 1], abs=0.02)
    hands = table.hand(times)
    shifts = hands[:, :2] - [BUTTONS[name] for name in "abc" * 4]
    for press, shift in {
        2: (0, 0),
        5: (0.02, -0.02),
        8: (0.015, 0.01),
        11: (-0.015, 0.015),
    }.items():
        assert math.dist(shifts[press], shift) < 0.01
    for press, hand in zip(table.presses, hands, strict=True):
        assert math.dist(press.place, hand[:2]) < 0.01
        assert math.dist(press.seen, hand[:2]) < 0.003
    assert table.hand(np.arange(times[0], times[-1], 0.05))[:, 2] == pytest.approx(0.015, abs=0.002)


def a_call_takes_the_arm_and_gives_it_back(table, path):
    """The test plays both levels: it holds the lease, and commands before and after the call."""
    client, tapping = table.client, program.load(path)
    commands = client.node.create_publisher(ArmCommand, "arm/command", qos.STREAM)
    calls = client.node.create_publisher(Plan, "pb/top_down", qos.STREAM)
    client.wait_for(lambda: commands.get_subscription_count() * calls.get_subscription_count(), "")
    names = list(tapping.joint_names)
    lease = client.call(ClaimArm, "arm/claim", sender="lower_rnn", channels=names).lease
    call = ProgramCall(lease=lease, joint_names=names)

    def step():
        calls.publish(Plan(program=call))
        if not call.start - 1e-3 < table.time < call.end - 1e-3:
            command = ArmCommand(header=header_at(table.time), sender="lower_rnn", lease=lease)
            command.joint_names, command.times = names, [0.0]
            command.positions = tapping.start_pose.tolist()
            commands.publish(command)
        return table.step()

    client.wait_for(lambda: step() and client.arm_state().mode == ArmState.FOLLOWING, "the start")
    client.call(PlaceObject, "sim/place", x=0.24, y=0.0)
    call.path, call.start = str(path), table.time + 1
    call.end = call.start + 1.25 * tapping.duration
    while table.time < call.end + 1:
        step()
        assert client.arm_state().lease == lease
    hands = table.hand(call.start + 1.25 * tapping.task.times)[:, :2]
    assert np.linalg.norm(hands - tapping.task.places, axis=1).max() < 0.01
    assert math.dist(table.object(), (0.24, 0)) < 0.002
    for hand_over in (call.start, call.end):
        poses = table.poses(hand_over + np.arange(-0.3, 0.3, 0.02))
        assert np.abs(np.diff(poses, n=2, axis=0)).max() / 0.02**2 < 4

    call.start, call.end = table.time + 0.5, table.time + 0.5 + tapping.duration
    while table.time < call.start + 1:
        step()
    call.path = ""
    calls.publish(Plan(program=call))
    client.spin_for(0.2)
    table.run_for(1)
    assert np.ptp(table.poses(table.time - np.array([0, 0.4])), axis=0).max() < 1e-3
    assert "fell silent" in client.arm_state().reason
    client.call(ReleaseArm, "arm/release", lease=lease)


@pytest.mark.slow
def test_the_arm_taps_round_the_object_and_presses_a_users_buttons(tmp_path):
    with table_of("arm") as table:
        began = table.time
        tapping = learn_tapping(table, (0.24, 0.0), tmp_path)
        babbled = table.poses(np.arange(began, table.time, 0.1))
        assert 0.3 < np.abs(np.diff(babbled, axis=0)).max() / 0.1 < 0.55
        assert table.chain.hand(babbled)[:, 2] == pytest.approx(0.015, abs=0.002)
        assert babbled[-1] == pytest.approx(babbled[0], abs=0.01)
        table.run_for(0.3)
        assert math.dist(table.object(), (0.24, 0)) < 0.002

        a_call_takes_the_arm_and_gives_it_back(table, tapping)
        path = train_the_task()
        presses_in_order_while_speed_and_position_change(table, path)

        before = table.poses([table.time])
        for wishes, cause in (
            ({"shift": [0.1, 0.0]}, "shifts of up to 0.02"),
            ({"follow": "cup"}, "does not see a mark 'cup'"),
            ({"speed": math.nan}, "speed must be"),
        ):
            result = table.play(path, **wishes)[0]
            assert (result.started, cause in result.message) == (False, True)
        with pytest.raises(GraphError, match="No program is running"):
            table.client.call(AdjustProgram, "cpg/adjust", speed=[2.0])
        assert "15 to 60" in run_goal(table.client, Babble.Goal(duration=61.0)).message
        assert table.poses([table.time]) == pytest.approx(before, abs=1e-3)
        result = table.play(path, {2: lambda: table.client.call(Trigger, "arm/stop")}, repeat=0)[0]
        assert (result.success, result.message) == (False, "The arm holds: arm/stop was called.")


@pytest.mark.slow
def test_the_commands_drive_the_planar_arm_and_refuse_another_arms_program():
    with table_of("planar5") as table:
        assert "needs 50 s" in table.command("babble", "--duration", 40).err
        command = table.command("babble")
        assert command.code == 0, command.err
        # A short search. The other arm's test has the ring.
        archive.save(cma.evolve(POSITION, np.random.default_rng(0), 20).cpgs[0], Path("cpg.npz"))
        path = train_the_task("--cpg", "cpg.npz")
        presses_in_order_while_speed_and_position_change(table, path)
        command = table.command("run", "three", "--shift", "0,0.01")
        rows = [line.split(",") for line in command.out.splitlines()[1:]]
        assert [row[:2] for row in rows] == [["0", "a"], ["2", "b"], ["3", "c"]]
        assert [float(row[3]) for row in rows] == [-0.12, -0.12, -0.08]
        assert max(float(row[-1]) for row in rows) < 0.01

        other = program.load(path)
        object.__setattr__(other.surface.chain, "names", tuple("vwxyz"))
        program.save(other, Path("other.npz"))
        command = table.command("run", "other.npz")
        assert command.code == 2
        assert re.search(r"another arm.*v, w, x.*shoulder_x, shoulder_y", command.err)


def test_a_real_arm_babbles_only_when_its_table_is_clear_and_its_hand_is_seen():
    made, pose = [], dict.fromkeys([*JOINTS, "gripper_left_joint"], 0.0)
    words = ("--arm", "ros2_control", "--only", "arm_driver,cpg_controller")
    with up(
        *words, prepare=lambda client: made.append(Bringup(client.node, pose, JOINTS))
    ) as graph:
        command = Command("cpg", "babble").finish(graph.client)
        assert (command.code, "confirm with --clear" in command.err) == (2, True)
        for clear, cause in ((False, "set table_is_clear"), (True, "Nothing publishes tracks")):
            result = run_goal(graph.client, Babble.Goal(path="map.npz", table_is_clear=clear))
            assert (result.started, cause in result.message) == (False, True)
    assert made[0].commands == 0


@pytest.mark.gazebo
def test_the_planar_arm_presses_its_buttons_in_gazebo():
    pytest.importorskip("gz")
    with table_of("planar5", arm="gazebo") as table:
        command = table.command("babble")
        assert command.code == 0, command.err
        presses_in_order_while_speed_and_position_change(table, train_the_task())
