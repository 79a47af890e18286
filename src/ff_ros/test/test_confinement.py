import os

import pytest

from ff_ros.network import confinement

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


@pytest.fixture(autouse=True)
def open_shell(monkeypatch):
    monkeypatch.setattr(os, "environ", {RANGE: "SUBNET", "ROS_STATIC_PEERS": "other"})


def test_another_middleware_gets_the_localhost_range_and_no_peers():
    os.environ["RMW_IMPLEMENTATION"] = "rmw_cyclonedds_cpp"
    confinement.confine()
    assert (os.environ[RANGE], "ROS_STATIC_PEERS" in os.environ) == ("LOCALHOST", False)


def test_only_a_node_keeps_the_shared_memory_of_a_graph_with_its_own_camera():
    given = confinement.environment(network=False, own_camera=True)
    os.environ.update(given)
    confinement.confine(share_memory=True)
    assert {name: os.environ.get(name, "") for name in given} == given
    confinement.confine()
    assert not any("memory_loopback" in value for value in os.environ.values())


def test_the_network_can_be_opened_from_a_confined_process():
    confinement.confine()
    assert any(value.endswith("loopback.xml") for value in os.environ.values())
    os.environ[confinement.VARIABLE] = "1"
    confinement.confine()
    assert os.environ[RANGE] == "SUBNET"
    assert not any(value.endswith("loopback.xml") for value in os.environ.values())
