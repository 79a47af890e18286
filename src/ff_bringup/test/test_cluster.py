"""--cluster, on a real Dask scheduler and workers on loopback."""

import json
import os
import signal
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from ff_experiments import cluster as clusters
from ff_experiments.study import run_trials
from ff_model.errors import InputError
from harness import PATIENCE, Command, ffmodel


def wait_until(done):
    deadline = time.monotonic() + PATIENCE
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Cluster(ExitStack):
    """A scheduler, and workers of one thread by their addresses. None is started again."""

    def start(self, workers):
        self.scheduler = self._dask("scheduler", "--port", 0, "--scheduler-file", "scheduler.json")
        options = ("--scheduler-file", "scheduler.json", "--nthreads", 1, "--no-nanny")
        self.workers = [self._dask("worker", *options) for _ in range(workers)]
        wait_until(lambda: all("Registered to" in each.err for each in self.workers))
        self.address = json.loads(Path("scheduler.json").read_text())["address"]
        return self

    def _dask(self, *words):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = Command("-m", "dask", *words, *local, program=sys.executable)
        self.callback(command.process.wait)
        self.callback(command.process.kill)
        return command


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    with Cluster() as started:
        yield started


def test_trials_outlive_a_worker_and_a_lost_scheduler_is_named(cluster):
    first, second = (each.process.pid for each in cluster.start(2).workers)

    def trial(large, seed):
        if os.getpid() == first:
            os.kill(first, signal.SIGKILL)
        time.sleep(0.05)
        return os.getpid(), np.random.default_rng(seed).choice(large)

    cases = [(np.arange(10_000.0) + seed, seed) for seed in range(8)]
    with clusters.on_cluster(cluster.address):
        assert run_trials(trial, cases, "") == [(second, trial(*case)[1]) for case in cases]
        assert cluster.workers[0].code == -signal.SIGKILL
        assert run_trials(os.getpid, [()], "") == [second]
        with pytest.raises(ValueError, match="invalid literal"):
            run_trials(int, [("x",)], "")
    doom = [(cluster.scheduler.process.pid, signal.SIGKILL)]
    with pytest.raises(InputError, match="was lost"), clusters.on_cluster(cluster.address):
        run_trials(os.kill, doom, "")


@pytest.mark.slow
def test_a_trial_that_ends_every_worker_is_given_up(cluster, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    with pytest.raises(InputError, match="memory"), clusters.on_cluster(cluster.start(2).address):
        run_trials(os._exit, [(1,)], "")


@pytest.mark.slow
@pytest.mark.parametrize(
    "words", [("cpg", "search", "task1", "--runs", 2), ("reproduce", "situated", "--trials", 2)]
)
def test_a_command_prints_the_same_with_a_worker_killed(cluster, words):
    cluster.start(2)
    command = Command(*words, "--cluster", cluster.address)
    with clusters.distributed.Client(cluster.address) as client:
        wait_until(lambda: command.code is not None or all(client.processing().values()))
    assert command.code is None, command.err
    cluster.workers[0].process.kill()
    assert command.finish(timeout=600).code == 0, command.err
    assert len(command.out.splitlines()) > 2
    assert command.out == Command(*words).finish(timeout=600).out


def test_a_worker_with_other_sources_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(clusters, "_PACKAGES_OF_TRIALS", ("ff_model",))
    address = cluster.start(1).address
    with pytest.raises(InputError, match="same version"), clusters.on_cluster(address):
        pass


def test_an_address_without_a_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECTING_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address, cause in [
            ("", "HOST:PORT"),
            ("{}:{}".format(*closed.getsockname()), "No Dask"),
        ]:
            with pytest.raises(InputError, match=cause), clusters.on_cluster(address):
                pass


def test_without_dask_the_message_says_what_to_install(tmp_path):
    (tmp_path / "distributed.py").write_text("raise ImportError")
    without = os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"}
    command = ffmodel("cpg", "search", "task1", "--cluster", "127.0.0.1:0", env=without)
    assert (command.code, "pip install" in command.err) == (2, True)
