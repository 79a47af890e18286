"""Between a Plan message and a schedule."""

import numpy as np

from ff_interfaces.msg import Plan
from ff_model.schedule import Schedule


def write_schedule(plan: Plan, first_step: int, schedule: Schedule) -> None:
    """Put a schedule into a plan."""
    plan.first_step = first_step
    plan.primitive, plan.bias = schedule.primitive.tolist(), schedule.bias.ravel().tolist()
    plan.phase, plan.pace = schedule.phase.tolist(), schedule.pace.tolist()


def read_schedule(plan: Plan, width: int) -> Schedule | None:
    """A plan's schedule for a bias of that width, or None if its arrays do not make one."""
    primitive, bias, phase, pace = map(np.array, (plan.primitive, plan.bias, plan.phase, plan.pace))
    if not len(primitive) == len(phase) == len(pace) == len(bias) / width:
        return None
    if not np.isfinite(np.concatenate([bias, phase, pace])).all():
        return None
    return Schedule(primitive, bias.reshape(-1, width), phase, pace)
