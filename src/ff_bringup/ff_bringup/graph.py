"""The graph, described once for the launch files and for `ffmodel up`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ff_description.resources import shared_file

ARMS = ("sim",)


@dataclass(frozen=True)
class Options:
    """What a user chooses about the graph."""

    arm: str = "sim"
    model: str = ""
    namespace: str = ""
    params_file: str = ""
    lock_step: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Process:
    """One node. Its parameters come from `files` in order, and then from `parameters`.

    The graph ends when an `essential` node dies. Any other is started again.
    """

    package: str
    name: str
    namespace: str
    files: list[Path]
    parameters: dict[str, Any] = field(default_factory=dict)
    essential: bool = False


def describe(options: Options) -> list[Process]:
    """The processes of the graph."""
    files = [shared_file("ff_bringup", "launch", "config", f"{options.arm}.yaml")]
    files += [Path(options.params_file).expanduser().resolve()] if options.params_file else []
    model = {"model": str(Path(options.model).expanduser().resolve())} if options.model else {}
    driver = {"arm": options.arm, "lock_step": options.lock_step, "seed": options.seed}
    namespace = "/" + options.namespace.strip("/")
    return [
        Process("arm_driver", "arm_driver", namespace, files, driver, essential=True),
        Process("vision_tracker", "vision_tracker", namespace, files),
        Process("ff_model_node", "lower_rnn", namespace, files, model),
        Process("ff_model_node", "higher_rnn", namespace, files, model),
        Process("ff_teaching", "recorder", namespace, files),
    ]
