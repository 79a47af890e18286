"""Killing each node of a real-time graph at random moments of a goal."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState

from benchmarks.soak import finished_demo
from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_bringup.supervisor import Supervisor
from ff_description.scene import Scene
from ff_interfaces.action import Perform, RunProgram
from ff_interfaces.msg import ArmState, ParametricBias
from ff_interfaces.srv import PlaceObject
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.messages import seconds

NODES = {
    "lower_rnn": "pb/bottom_up",
    "higher_rnn": "perform/_action/status",
    "vision_tracker": "tracks",
    "cpg_controller": "cpg/run/_action/status",
    "recorder": "lesson/status",
    "arm_driver": "joint_states",
}
"""Each node, and a topic on which a new publisher shows that it has started again."""

_KILLS = 20
_LATEST_KILL_SECONDS = 2.0
_WATCHED_SECONDS = 1.0
_BRAKING_SECONDS, _STILL_RADIANS = 0.5, 0.005
_PATIENCE = 60.0


class _Kill(NamedTuple):
    """`rest` is the seconds until the arm stood still for good, where that can be asked."""

    rest: float
    restart: float
    new_goal_worked: bool


def run() -> dict[str, Any]:
    """It takes about 20 minutes."""
    with finished_demo() as demo:
        return {"rows": [kill_repeatedly(demo, name, _KILLS) for name in NODES]}


def kill_repeatedly(demo: Path, name: str, count: int) -> dict[str, Any]:
    """Kill a node with SIGKILL `count` times, and try a new goal after each restart.

    `demo` is a folder that the demo left. Two nodes have no `held`: no goal needs the recorder,
    and the simulated arm dies with its driver, after which the whole graph is started anew.
    """
    rng = random.Random(name)
    if name == "arm_driver":
        kills = list(_driver_kills(demo, rng, count))
    else:
        with _running(demo, name) as graph:
            kills = [graph.survive(rng) for _ in range(count)]
    rests, restarts, worked = np.transpose(kills)
    watched = not np.isnan(rests).any()
    return {
        "node": name,
        "kills": count,
        "in_motion": int((rests > 0).sum()) if watched else "",
        "held": int((rests < _BRAKING_SECONDS).sum()) if watched else "",
        "slowest_rest_s": round(float(rests.max()), 2) if watched else "",
        "median_restart_s": round(float(np.median(restarts)), 1),
        "new_goals_worked": int(worked.sum()),
    }


def _driver_kills(demo: Path, rng: random.Random, count: int) -> Iterator[_Kill]:
    killed = None
    for left in range(count, -1, -1):
        with _running(demo, "arm_driver") as graph:
            if killed is not None:
                yield _Kill(np.nan, time.monotonic() - killed, graph.performs())
            if left:
                graph.kill_in_a_goal(rng)
                killed = time.monotonic()
                graph.wait_for_the_end()


class _Graph:
    """A running graph, the node to kill in it, and a goal that needs that node."""

    def __init__(
        self, client: GraphClient, supervisor: Supervisor, demo: Path, victim: str
    ) -> None:
        self._client, self._children, self._victim = client, supervisor.children, victim
        self._path: list[list[float]] = []
        if victim == "cpg_controller":
            self._goal = RunProgram.Goal(path=str(demo.resolve() / "programs" / "tap_round.npz"))
            self._action = ActionClient(client.node, RunProgram, "cpg/run")
        else:
            self._goal = Perform.Goal(behaviour="approach")
            self._action = ActionClient(client.node, Perform, "perform")
        self._goal.speed = 4.0
        client.watch(ParametricBias, "pb")
        client.node.create_subscription(JointState, "joint_states", self._on_joints, qos.SENSOR)

    def wait_until_idle(self) -> None:
        client = self._client
        client.wait_for(lambda: all(map(self._publishers, NODES)), "every node", _PATIENCE)
        client.latest.pop("pb", None)
        client.wait_for(lambda: "pb" in client.latest, "both levels", _PATIENCE)
        client.wait_for(lambda: client.arm_state().mode == ArmState.HOLDING, "the goal to end")

    def wait_for_the_end(self) -> None:
        children = self._children.values()
        self._client.wait_for(lambda: all(c.poll() is not None for c in children), "the end")

    def kill_in_a_goal(self, rng: random.Random) -> Any:
        """Returns the goal's handle."""
        handle = self._send(repeat=100)
        self._client.wait_for(lambda: self._client.arm_state().lease, "the goal to start")
        self._client.spin_for(rng.uniform(0, _LATEST_KILL_SECONDS))
        self._children[self._victim].kill()
        self._path = self._path[-1:]
        return handle

    def survive(self, rng: random.Random) -> _Kill:
        client, name = self._client, self._victim
        old, handle, killed = self._publishers(name), self.kill_in_a_goal(rng), time.monotonic()
        client.wait_for(lambda: self._publishers(name) - old, f"{name} to restart", _PATIENCE)
        restart = time.monotonic() - killed
        if name == "recorder":
            handle.cancel_goal_async()
        self.wait_until_idle()
        client.wait_for(lambda: self._path[-1][0] > self._path[0][0] + _WATCHED_SECONDS, "time")
        path = np.array(self._path)
        away = np.abs(path[:, 1:] - path[-1, 1:]).max(axis=1) > _STILL_RADIANS
        rest = path[away, 0].max(initial=path[0, 0]) - path[0, 0]
        return _Kill(np.nan if name == "recorder" else rest, restart, self.performs())

    def performs(self) -> bool:
        outcome = self._send(repeat=1).get_result_async()
        self._client.wait_for(outcome.done, "the new goal", _PATIENCE)
        if not (result := outcome.result().result).success:
            self._client.node.get_logger().error(f"The new goal failed. {result.message}")
        self.wait_until_idle()
        return bool(result.success)

    def _send(self, repeat: int) -> Any:
        x, y = Scene.load().thing().start
        self._client.call(PlaceObject, "sim/place", x=x, y=y)
        self._goal.repeat = repeat
        return self._client.send_goal(self._action, "under test", self._goal)

    def _publishers(self, name: str) -> set[bytes]:
        found = self._client.node.get_publishers_info_by_topic(NODES[name])
        return {bytes(each.endpoint_gid) for each in found}

    def _on_joints(self, state: JointState) -> None:
        self._path.append([seconds(state.header.stamp), *state.position])


@contextmanager
def _running(demo: Path, victim: str) -> Iterator[_Graph]:
    described = describe(Choices(model=str(demo / "model.npz")))
    with GraphClient() as client, Supervisor(described) as supervisor:
        graph = _Graph(client, supervisor, demo, victim)
        graph.wait_until_idle()
        yield graph
