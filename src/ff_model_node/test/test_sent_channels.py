import numpy as np

from ff_interfaces.action import Perform
from ff_interfaces.msg import Evidence
from ff_model.data.recording import Recording
from ff_model.learning.training import train
from ff_model.settings import Settings
from ff_model_node.goal import Goal


def test_a_lessons_commands_and_forces_need_no_publisher():
    wave = 0.1 * np.cos(np.linspace(0, 6, 41))[:, None] * [1, 1.1, 20]
    take = Recording("wave", 10.0, ("joint", "command_joint", "force_x"), wave)
    model = train([take], Settings(lower_updates=500))
    goal = Goal(model, "digest", Perform.Goal(behaviour="wave", force=True))
    goal.check_evidence(Evidence(step=1, model_digest="digest", channels=["joint"]))
    assert "Nothing publishes" not in goal.obstacle
    goal.check_evidence(Evidence(step=2, model_digest="digest", channels=[]))
    assert "Nothing publishes joint." in goal.obstacle
