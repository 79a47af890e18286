"""The commands lose no file."""

import resource
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

import ff_model
from ff_bringup.cli import ffmodel as command_line
from ff_experiments.study import save_figure
from ff_model.errors import InputError
from ff_model.io import files
from ff_model.learning.composition import bind
from ff_model.levels.schedule import ProgramRef
from harness import Command, executable, write_table
from vision_tracker.rig.rig import Rig
from vision_tracker.rig.rig_file import read_rig, write_rig

THERE = (1 - np.cos(np.linspace(0, np.pi, 16))) / 2
SWING = np.r_[THERE, THERE[::-1]]
LESSONS = {
    "east": np.c_[np.r_[SWING, 0.8 * SWING], np.zeros(64)],
    "north": np.c_[np.zeros(32), SWING],
}


@pytest.fixture(scope="module")
def trained():
    takes = [ff_model.Recording.of(n, v, channels=["a", "b"]) for n, v in LESSONS.items()]
    model = ff_model.train(takes, ff_model.Settings(lower_updates=2000))
    return bind(model, "tap", ProgramRef("tap.npz", {"a": 0.0}, b"taps"), 1.0)


@pytest.fixture(autouse=True)
def inputs(own_domain, trained):
    ff_model.save(trained, "m.npz")
    write_table("north.csv", LESSONS["north"], names=["a", "b"])
    Path("quick.yaml").write_text("lower_updates: 10")


@pytest.fixture
def run(capsys):
    """Runs a command in this process, and returns its messages."""

    def run(line):
        command_line.main(line.split(), standalone_mode=False)
        return capsys.readouterr().err

    return run


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "line",
    [
        "train north.csv",
        "learn m.npz north.csv --name again",
        "rename m.npz east west",
        "report m.npz",
        "cpg search task1",
        "calibrate table --point 0,0,0,0",
    ],
)
@pytest.mark.parametrize("target", ["arrays.npz", "link.npz", "link.html", "link.yaml"])
def test_no_command_replaces_another_kind_of_file(run, line, target):
    np.savez("arrays.npz", mine=np.arange(3))
    if target.startswith("link"):
        Path(target).symlink_to("north.csv")
    before = contents()
    with pytest.raises(InputError, match=target):
        run(f"{line} -o {target}")
    assert contents() == before


def test_rigs_and_figures_replace_only_their_like():
    from matplotlib.figure import Figure

    Figure().savefig("mine.png")
    for write, name in (
        (lambda p: write_rig(Rig(), p), "r"),
        (lambda p: save_figure(Figure(), p), "f"),
    ):
        write(Path(name))
        write(Path(name))
        for other in ("mine.png", "quick.yaml"):
            with pytest.raises(InputError, match="left as it is"):
                write(Path(other))


def test_a_replaced_model_is_kept_and_an_edited_one_is_not(run):
    first = Path("m.npz").read_bytes()
    assert "kept as m.old1.npz" in run("train north.csv --config quick.yaml -o m.npz")
    assert "kept" not in run("rename m.npz north up -o ./m.npz")
    assert "kept as m.old2.npz" in run("rename m.old1.npz east west -o m.npz")
    assert Path("m.old1.npz").read_bytes() == first
    assert list(ff_model.load("m.old2.npz").behaviours) == ["up"]


def run_at_once(lines, file):
    """Hold the file until every command waits for it, so that they surely overlap."""
    with files.locked(Path(file)):
        commands = [Command(*line.split()) for line in lines]
        for command in commands:
            while "Waiting for another command" not in command.err:
                with pytest.raises(subprocess.TimeoutExpired):
                    command.process.wait(0.1)
    assert [command.finish().code for command in commands] == [0] * len(lines)


def test_two_learns_at_once_both_count():
    run_at_once([f"learn m.npz north.csv --name {name}" for name in "xy"], "m.npz")
    assert set(ff_model.load("m.npz").behaviours) == {*LESSONS, "x", "y"}


def test_two_marks_learned_at_once_are_both_in_the_rig():
    image = np.full((60, 80, 3), 128, np.uint8)
    image[10:20, 10:20], image[40:50, 40:50] = (0, 0, 255), (0, 255, 0)
    cv2.imwrite("marks.png", image)
    lines = [f"calibrate colour {n} marks.png --at {at},{at}" for n, at in (("x", 15), ("y", 45))]
    run_at_once(lines, "rig.yaml")
    assert set(read_rig(Path("rig.yaml")).marks) == {"x", "y"}


def test_remove_says_what_stays_and_why(run, trained):
    up, down = (trained.primitives.names[chunk.primitive] for chunk in trained.plan("north"))
    run(f"compose m.npz x {up}")
    run(f"compose m.npz y tap {up}")
    said = run("remove m.npz north y")
    assert f"no behaviour uses them: {down}." in said
    assert "s of north's lesson stay, because x is made of them." in said
    assert f"{up} stays, because it is a step of x." in said
    assert "tap stays, because it is a motor program." in said


def test_split_names_the_new_primitive_and_not_a_program(run, trained):
    said = run("split m.npz p1")
    (new,) = set(ff_model.load("m.npz").primitives.names) - set(trained.primitives.names)
    assert f"p1 is now p1, {new}." in said


@pytest.mark.parametrize("line", ["export north.csv", "inspect north.csv", "rename m.npz east x"])
def test_a_write_that_finds_no_room_gives_one_message(line):
    def cramp():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    with Path("out").open("w") as out:
        words = [executable("ff_bringup", "ffmodel"), *line.split()]
        before = contents()
        ended = subprocess.run(words, stdout=out, stderr=subprocess.PIPE, preexec_fn=cramp)
    assert ended.returncode == 2
    assert ended.stderr.startswith(b"Error: Cannot write")
    assert ended.stderr.count(b"\n") == 1
    assert contents() | {Path("out"): b""} == before
