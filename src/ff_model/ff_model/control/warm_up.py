"""Loading what performing needs, before the arm moves."""

from importlib import import_module

import numpy as np

from ff_model.control.generation import Generator
from ff_model.control.recall import PaperRecall
from ff_model.control.recognition import ProgressFilter
from ff_model.data import rotations
from ff_model.rnn.regression import Rule
from ff_model.skills.library import SkillLibrary


def warm_up(model: SkillLibrary) -> None:
    """Do once what performing needs, so that nothing is compiled or imported as the arm moves."""
    ProgressFilter(model).step(np.zeros(len(model.channels)))
    PaperRecall(model).window.iterate(Rule(0.0, 0.0, 0.0, 1.0, 0.0, 0.0))
    Generator(model)
    if moves := model.trained_moves:
        warm_up(moves.skills)
    if model.body.roles.joints:
        # Planning needs these for any arm whose driver gives its shapes.
        import_module("ff_description.kinematics")
        import_module("ff_model.actuation.avoidance.navigator")
    aimed = [
        skill
        for skill in map(model.skill, model.behaviours)
        if skill.task.keys and skill.follows_things
    ]
    if model.robot and aimed:
        posture = aimed[0].rollout[0, model.body.chain_columns]
        position, turn = model.body.hand(aimed[0].rollout[0])
        assert turn is not None
        model.body.solver.solve(position, rotations.part_way(turn, turn, 0.5), posture, posture)
