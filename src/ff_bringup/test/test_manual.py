"""The manual's commands: the tutorials run, and every other line at least parses."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from ff_bringup.cli import ffmodel
from ff_interfaces.srv import GuideHand
from harness import Command, executable, up

ROOT = Path(__file__).resolve().parents[3]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def run(script):
    folders = [Path(executable("ff_bringup", "ffmodel")).parent, Path(sys.executable).parent]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    subprocess.run(["sh", "-ec", script], env=os.environ | {"PATH": path}, check=True)


@pytest.mark.slow
def test_the_tutorial_on_learning_runs(demo):
    Path("ffmodel-demo").symlink_to(demo.folder)
    run("".join(blocks(ROOT / "docs" / "learning.md")))


@pytest.mark.slow
def test_the_tutorial_on_performing_runs(demo):
    Path("ffmodel-demo").symlink_to(demo.folder)
    start, *others = blocks(ROOT / "docs" / "performing.md")
    with up(*start.split()[2:]):
        run("".join(others))


@pytest.mark.slow
def test_the_tutorial_on_the_simulator_runs():
    start, teach, *others = blocks(ROOT / "docs" / "simulator.md")
    with up(*start.split()[2:]) as graph:
        lesson = Command(*teach.split()[1:], "--no-window")
        graph.wait_for(lambda: "Recording starts" in lesson.err or lesson.code, "the lesson")
        path = {"times": [0.0, 2.0, 2.1], "x": [0.2, 0.2, 0.26], "y": [-0.08, -0.08, -0.12]}
        graph.client.call(GuideHand, "sim/guide", **path, max_speed=0.1)
        assert lesson.finish(graph.client).code == 0, lesson.err
        run("".join(others))
        graph.wait(1)
        assert graph.seen("hand") == pytest.approx([0.26, -0.12], abs=0.01)


@pytest.mark.slow
def test_the_tutorial_on_motor_programs_runs(demo):
    Path("ffmodel-demo").symlink_to(demo.folder)
    page = ROOT / "docs" / "motor-programs.md"
    Path("square.yaml").write_text(blocks(page, "yaml")[0])
    first, adjusting, binding, searching, _ = blocks(page)
    *making, playing = first.splitlines()
    with up() as graph:
        run("\n".join(making))
        player = Command(*shlex.split(playing, comments=True)[1:])
        graph.wait_for(lambda: ",b," in player.out or player.code, "a second press")
        run(adjusting)
        assert player.interrupt(graph.client).code == 130, player.err
    run(binding + searching)
    subprocess.run([sys.executable, "-c", blocks(page, "python")[0]], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    for line in re.findall(r"^ffmodel (.*)", "".join(blocks(page)), re.MULTILINE):
        command, words = ffmodel, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in each.opts}
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= known, line
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        titles = (
            re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE) if anchor else [""]
        )
        assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
