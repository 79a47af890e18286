"""Two hosts, as network namespaces that are joined to each other and to nothing else."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import PATIENCE, Command, executable

ADDRESSES = ("10.77.0.1", "10.77.0.2")
# Hosts do not share memory or a machine id, by which Fast DDS would know a neighbour.
ALONE = (
    "mount -t tmpfs none /dev/shm && echo $0 | md5sum | cut -c-32 > /dev/shm/id"
    " && { ! test -f /etc/machine-id || mount --bind /dev/shm/id /etc/machine-id; }"
    " && ip link set lo up && echo ready && exec cat"
)


class Host:
    def __init__(self, address):
        self.address = address
        self.holder = subprocess.Popen(
            ["unshare", "--net", "--mount", "sh", "-c", ALONE, address],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.enter = ["nsenter", "--target", str(self.holder.pid), "--net", "--mount"]

    def start(self, *words, peer=None, **options):
        """Run in a shell that asks for the most open discovery there is."""
        shell = {k: v for k, v in os.environ.items() if "PROFILES_FILE" not in k}
        shell |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
        shell |= {"ROS_STATIC_PEERS": peer.address} if peer else {}
        return Command(*words, prefix=self.enter, env=shell, **options)

    def probe(self, seconds, peer=None):
        script = Path(__file__).with_name("stranger.py")
        return json.loads(
            self.start(script, seconds, peer=peer, program=sys.executable).finish().out
        )


@pytest.fixture
def hosts():
    if not all(map(shutil.which, ("ip", "unshare", "nsenter"))):
        pytest.skip("needs the programs ip, unshare and nsenter")
    pair = [Host(address) for address in ADDRESSES]
    try:
        if not all(host.holder.stdout.readline() for host in pair):
            pytest.skip("needs the right to make network namespaces")
        link = f"link add wire type veth peer name wire netns {pair[1].holder.pid}"
        subprocess.run([*pair[0].enter, "ip", *link.split()], check=True)
        for host in pair:
            for line in (
                f"addr add {host.address}/24 dev wire",
                "link set wire up",
                "route add 224.0.0.0/4 dev wire",
            ):
                subprocess.run([*host.enter, "ip", *line.split()], check=True)
        yield pair
    finally:
        for host in pair:
            host.holder.communicate()


@contextmanager
def running(command):
    try:
        deadline = time.monotonic() + PATIENCE
        while "is ready" not in command.err:
            assert command.code is None, command.err
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield
    finally:
        command.interrupt()


@pytest.mark.parametrize("alone", [False, True], ids=["up", "a node by itself"])
@pytest.mark.slow
def test_another_host_can_neither_see_nor_command_the_graph(hosts, alone):
    robot, other = hosts
    program = executable("arm_driver", "arm_driver") if alone else None
    with running(robot.start(*[] if alone else ["up"], peer=other, program=program)):
        assert other.probe(5, peer=robot) == {"nodes": [], "tracks": False, "stopped": False}
        assert robot.probe(5 if alone else 30)["stopped"]


@pytest.mark.slow
def test_a_client_is_confined_in_a_program_that_already_has_a_node(hosts):
    robot, other = hosts
    script = Path(__file__).with_name("late_client.py")
    with running(robot.start(script, peer=other, program=sys.executable)):
        assert other.probe(4, peer=robot) == {"nodes": ["rqt"], "tracks": False, "stopped": False}
        assert robot.probe(30)["stopped"]


@pytest.mark.slow
def test_with_the_network_the_tracker_runs_on_a_second_host(hosts):
    robot, other = hosts
    tracker = other.start("up", "--network", "--only", "vision_tracker")
    try:
        with running(robot.start("up", "--network", "--without", "vision_tracker")):
            assert robot.probe(30)["tracks"]
            assert other.probe(30)["stopped"]
    finally:
        tracker.interrupt()
