"""The subcommand that tries a model in the simulator."""

from pathlib import Path

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.cluster import cluster_option, workers
from ff_bringup.commands.common.output import say
from ff_bringup.commands.common.results import report_outcome, results_options
from ff_model.errors import InputError

_SHIPPED = ("so101", "open_manipulator_x", "arm", "planar5")


@click.command()
@options.model
@click.argument("behaviour")
@click.option("--trials", type=click.IntRange(1, 10**5), default=40, help="How many placements.")
@click.option("--robot", default="", help="As for up. By default, the shipped one that was taught.")
@click.option("--scene", default="", help="As for up. Its things need the model's names.")
@click.option("--cheap", is_flag=True, help="A late camera, and servos with lag, sag and backlash.")
@click.option(
    "--record", metavar="DIR", type=options.PATH, help="Write the successes as a LeRobot dataset."
)
@click.option(
    "--calibration",
    metavar="FILE",
    type=options.PATH,
    help="Record in LeRobot's units for this SO-101, and not in radians.",
)
@results_options
@options.seed
@cluster_option
def evaluate(
    model_path: Path,
    behaviour: str,
    trials: int,
    robot: str,
    scene: str,
    cheap: bool,
    record: Path | None,
    calibration: Path | None,
    as_json: bool,
    out: Path,
    seed: int,
    cluster: str | None,
) -> None:
    """Count a behaviour's successes over fresh placements, and draw a map of where it fails."""
    from ff_description.robot import load_robot
    from ff_description.robot.calibration import read_calibration
    from ff_description.scene import Scene
    from ff_experiments import study
    from ff_experiments.manipulation import evaluation
    from ff_experiments.manipulation.trials import Bench, seed_of
    from ff_model.io import model_file
    from ff_sim.imperfections import CHEAP, PERFECT

    if calibration and not record:
        raise InputError("--calibration gives the units of a dataset, so it needs --record.")
    motors = read_calibration(calibration) if calibration else None
    model = model_file.load(model_path)
    taught = (n for n in _SHIPPED if model.robot and model.robot.is_like(load_robot(n).chain))
    if not (robot := robot or next(taught, "")):
        raise InputError("The model was not taught on a shipped robot. Name its file with --robot.")
    table = Scene.load(scene, gripper=load_robot(robot).chain.gripper is not None)
    bench = Bench(robot, table, CHEAP if cheap else PERFECT)
    with workers(cluster):
        study.make_folder(out)
        seeds = [seed_of(seed, number) for number in range(trials)]
        outcome = evaluation.evaluate(model, behaviour, bench, seeds, record, motors)
    if record:
        count = outcome.summary["successes"]
        units = "degrees, with the gripper from 0 to 100" if motors else "radians"
        wrote = f"Wrote {count} episode{'s' * (count > 1)} to {record}. The joints are in {units}."
        say(wrote if count else f"No trial succeeded, so {record} is empty.")
    report_outcome(outcome, out, as_json)


COMMANDS = (evaluate,)
