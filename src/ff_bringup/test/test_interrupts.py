"""Ctrl-C at seeded moments of the commands, sent to the process group as a terminal does."""

import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from ff_model.io import model_file
from ff_recordings.reading import read_raw
from harness import Command, survivors, up

pytestmark = pytest.mark.slow

TIMES = int(os.environ.get("FFMODEL_INTERRUPTS", 2))
# Each command, and the seconds within which to interrupt it. They span its work on a quiet machine.
OFF_LINE = {
    "demo": 12,
    "up --model {model}": 4,
    "train {bag} -o m.npz": 3,
    "learn {model} {bag} --name again -o m.npz": 3,
    "compose {model} again p1 p2 -o m.npz": 2,
    "segment {model} {bag}": 1.5,
    "report {model} -o report.html": 5,
    "cpg train {programs}/tap_round.yaml --map {programs}/hand-map.npz": 3,
    "cpg search task1 --runs 4 -o cpg.npz": 6,
    "reproduce situated --trials 2": 6,
}
ON_THE_GRAPH = {
    "teach wave --countdown 0 --no-window --duration 2": 3,
    "perform approach": 3,
    "replay {bag}": 3,
    "hold 1,1,1,1": 3,
    "load {model}": 1,
    "cpg babble": 3,
    "park": 2,
}


def interrupt(line, latest, demo, rng, wait=time.sleep, client=None):
    paths = {"bag": demo.folder / "recordings" / "seq1", "programs": demo.folder / "programs"}
    words = [word.format(model=demo.model, **paths) for word in line.split()]
    mark = str(Path("temporary").resolve())
    Path(mark).mkdir(exist_ok=True)
    command = Command(*words, env=os.environ | {"TMPDIR": mark}, start_new_session=True)
    # Until then Python itself is starting, and nothing has been done.
    while command.code is None and not catches(command.process.pid, signal.SIGTERM):
        wait(0.005)
    wait(rng.uniform(0, latest))
    with suppress(ProcessLookupError):
        os.killpg(command.process.pid, signal.SIGINT)
    assert command.finish(client).code in (0, 130), command.err
    assert "Traceback" not in command.err, command.err
    everyone = psutil.process_iter(["environ"])
    assert survivors([p for p in everyone if (p.info["environ"] or {}).get("TMPDIR") == mark]) == []
    assert [*Path().rglob(".*"), *Path(mark).iterdir()] == []
    for path in Path().rglob("m.npz"):
        model_file.load(path)


def catches(pid, number):
    caught = Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> (number - 1) & 1


def assert_bags_are_whole():
    for bag in Path().glob("**/*recordings/*"):
        assert (bag / "metadata.yaml").exists()
        assert read_raw(bag).duration >= 0


@pytest.mark.parametrize("line", OFF_LINE)
def test_a_command_leaves_no_process_and_no_half_written_file(demo, line):
    rng = random.Random(line)
    for _ in range(TIMES):
        interrupt(line, OFF_LINE[line], demo, rng)
    assert_bags_are_whole()


def test_a_command_on_the_graph_leaves_the_arm_holding_and_free(demo):
    rng = random.Random(0)
    with up("--model", demo.model) as graph:
        client = graph.client
        graph.wait_until_ready()
        for line, latest in [*ON_THE_GRAPH.items()] * TIMES:
            interrupt(line, latest, demo, rng, client.spin_for, client)
            graph.wait_for(lambda: client.arm_state().mode == "holding", f"a hold after {line}")
        graph.assert_holds()
        assert_bags_are_whole()
