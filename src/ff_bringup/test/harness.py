"""Running the real command and the real graph from a test."""

import itertools
import os
import random
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from sensor_msgs.msg import JointState

from ff_description.resources import package_prefix
from ff_interfaces.msg import ParametricBias, Tracks
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.channels import joint_channels, mark_channels, track_channels
from ff_ros.topics.messages import seconds
from ff_ros.topics.ordering import StampOrder

JOINTS = ["joint1", "joint2", "joint3", "joint4"]
NODES = {"arm_driver", "vision_tracker", "lower_rnn", "higher_rnn", "cpg_controller", "recorder"}
PATIENCE = 90

_DOMAINS = itertools.cycle(random.sample(range(1, 101), 100))


def isolated():
    """The variables that keep one test's traffic on loopback, and away from any other's."""
    domain = next(_DOMAINS)
    return {
        "ROS_DOMAIN_ID": str(domain),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"test{os.getpid()}_{domain}",
    }


def executable(package, name):
    return str(package_prefix(package) / "lib" / package / name)


class Command:
    """A running `ffmodel`, whose output goes to files so that it never blocks."""

    def __init__(self, *words, prefix=(), program=None, **options):
        self._files = [tempfile.TemporaryFile("a+") for _ in range(2)]  # noqa: SIM115
        self.process = subprocess.Popen(
            [*prefix, program or executable("ff_bringup", "ffmodel"), *map(str, words)],
            stdout=self._files[0],
            stderr=self._files[1],
            **{"stdin": subprocess.DEVNULL} | options,
        )

    @property
    def out(self):
        return os.pread(self._files[0].fileno(), 2**26, 0).decode()

    @property
    def err(self):
        return os.pread(self._files[1].fileno(), 2**26, 0).decode()

    @property
    def code(self):
        return self.process.poll()

    def finish(self, client=None, timeout=PATIENCE):
        """Wait for the end, keeping a client spinning meanwhile."""
        try:
            if client is not None:
                client.wait_for(lambda: self.code is not None, "the command to end", timeout)
            self.process.wait(timeout)
        finally:
            self.process.kill()
        return self

    def interrupt(self, client=None):
        self.process.send_signal(signal.SIGINT)
        return self.finish(client)


def ffmodel(*words, **options):
    return Command(*words, **options).finish()


def survivors(processes):
    """Those of the processes that do not end."""
    alive = psutil.wait_procs(processes, timeout=10)[1]
    return [process.cmdline() for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def listen(client, kind, topic):
    """A list that gets every message of a topic."""
    heard = []
    client.node.create_subscription(kind, topic, heard.append, qos.STREAM)
    return heard


def catch_up(client, heard):
    """Take the messages that have queued up, so that the last of `heard` tells the present."""
    while client.spin_until(lambda count=len(heard): len(heard) > count, 0.005):  # noqa: B008
        pass


class Graph:
    """A graph that some process has started, and a client that logs its joint states."""

    def __init__(self, pid, client, namespace=""):
        self.root, self.client, self.namespace = psutil.Process(pid), client, namespace
        self.command = None
        self.times, self.poses, self._order = [], [], StampOrder(repeats=False)
        client.node.create_subscription(JointState, "joint_states", self._log, qos.SENSOR)

    def _log(self, message):
        positions = joint_channels(message)
        pose, time = [positions.get(name, np.nan) for name in JOINTS], seconds(message.header.stamp)
        if np.isfinite(pose).all() and not self._order.is_late(time):
            self.times.append(time)
            self.poses.append(pose)

    def seen(self, mark):
        """Where the tracker sees a mark."""
        self.client.watch(Tracks, "tracks", in_order=True)
        place = [np.nan]

        def known():
            channels = track_channels(self.client.latest.get("tracks", Tracks()))
            place[:] = [channels.get(name, np.nan) for name in mark_channels([mark])]
            return np.isfinite(place).all()

        self.wait_for(known, f"the mark {mark}")
        return place

    def wait_until_ready(self):
        """Wait for new answers of the tracker and of both levels."""
        for kind, topic in ((Tracks, "tracks"), (ParametricBias, "pb")):
            self.client.watch(kind, topic, in_order=True)
            self.client.latest.pop(topic, None)
        self.wait_for(lambda: {"tracks", "pb"} <= self.client.latest.keys(), "tracks and pb")

    def nodes(self):
        """The process of each running node."""
        found = {}
        for child in self.root.children():
            with suppress(psutil.Error):
                found |= {w[8:]: child for w in child.cmdline() if w.startswith("__node:=")}
        return found

    def wait_for(self, done, what):
        self.client.wait_for(done, what, PATIENCE)

    def wait(self, duration):
        """Let this much pass on the arm's clock."""
        self.wait_for(lambda: self.times, "joint states")
        catch_up(self.client, self.times)
        until = self.times[-1] + duration
        self.wait_for(lambda: self.times[-1] >= until, "time to pass")

    def start(self, command, *words, **options):
        return Command(command, "--namespace", self.namespace, *words, **options)

    def run(self, *words, **options):
        return self.start(*words, **options).finish(self.client)

    def speed(self, since=0.0, window=5):
        """The fastest joint's speed over each few messages."""
        recent = np.array(self.times) >= since
        times, poses = np.array(self.times)[recent], np.array(self.poses)[recent]
        moved = np.abs(poses[window:] - poses[:-window]).max(axis=1)
        return moved / (times[window:] - times[:-window])

    def wait_until_moving(self):
        self.wait(0.2)
        self.wait_for(lambda: self.speed(self.times[-1] - 0.5)[-1:].sum() > 0.2, "the arm to move")

    def assert_holds(self, settle=0.5):
        self.wait(0)
        since = self.times[-1] + settle
        self.wait(settle + 1)
        assert self.speed(since).max() < 0.02


@contextmanager
def up(*words, namespace="", prepare=lambda client: None, ready="is ready"):
    """`ffmodel up`, which must end on Ctrl-C with code 0 and no process left."""
    with GraphClient(namespace) as client:
        prepare(client)
        command = Command("up", "--namespace", namespace, *words)
        graph = Graph(command.process.pid, client, namespace)
        graph.command = command
        try:
            graph.wait_for(lambda: ready in command.err or command.code is not None, "a start")
            assert command.code is None
            yield graph
            if command.code is None:
                children = graph.root.children(recursive=True)
                assert command.interrupt(client).code == 0
                assert survivors(children) == []
            assert "Traceback" not in command.err
        finally:
            command.interrupt()
            print(command.err)


def write_table(path, poses, rate=10, names=JOINTS):
    rows = [",".join(map(str, [i / rate, *pose])) for i, pose in enumerate(poses)]
    Path(path).write_text("\n".join([",".join(["time", *names]), *rows]))
    return path


def write_parameters(path, **parameters):
    lines = [f"    {name}: {value!r}" for name, value in parameters.items()]
    Path(path).write_text("\n".join(["/**:", "  ros__parameters:", *lines, ""]))
    return path
