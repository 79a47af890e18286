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
from harness import executable, up

ROOT = Path(__file__).resolve().parents[3]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page):
    return re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def run(script):
    folders = [Path(executable("ff_bringup", "ffmodel")).parent, Path(sys.executable).parent]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    subprocess.run(["sh", "-ec", script], env=os.environ | {"PATH": path}, check=True)


def test_the_tutorial_on_learning_runs(demo):
    Path("ffmodel-demo").symlink_to(demo.folder)
    run("".join(blocks(ROOT / "docs" / "learning.md")))


def test_the_tutorial_on_performing_runs(demo):
    Path("ffmodel-demo").symlink_to(demo.folder)
    start, *others = blocks(ROOT / "docs" / "performing.md")
    with up(*start.split()[2:]):
        run("".join(others))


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
