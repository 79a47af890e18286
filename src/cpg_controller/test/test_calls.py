"""Programs that the higher level calls, with no graph."""

from array import array
from dataclasses import replace

import pytest

from cpg_controller.program import save
from cpg_controller.ros.calls import Calls
from cpg_controller.ros.senses import Senses
from ff_interfaces.msg import ProgramCall
from ff_model.errors import InputError


@pytest.fixture
def senses(program):
    senses = Senses()
    senses.chain, senses.now = program.surface.chain, 1.0
    return senses


def test_a_call_plays_the_program_that_it_carries_or_else_its_file(program, senses, tmp_path):
    calls, path = Calls(senses), tmp_path / "p.npz"
    save(replace(program, task=replace(program.task, name="carried")), path)
    carried = array("B", path.read_bytes())
    save(program, path)
    for content, name in ((carried, "carried"), (array("B"), program.name)):
        calls.hear(ProgramCall(lease=1, path=str(path), content=content, start=0.0, end=12.0))
        assert calls.due().playing.player.program.name == name


def test_a_program_beyond_the_arms_limits_is_refused(program, senses, tmp_path):
    save(program, tmp_path / "p.npz")
    senses.chain = replace(senses.chain, upper=program.start_pose - 0.2)
    with pytest.raises(InputError, match="does not fit the arm"):
        Calls(senses).hear(ProgramCall(lease=1, path=str(tmp_path / "p.npz"), end=12.0))
