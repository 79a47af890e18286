"""The `ffmodel` command."""

import importlib
import pkgutil
import sys
from typing import NoReturn

import click

from ff_bringup import commands
from ff_bringup.commands.common import output
from ff_description.errors import DescriptionError
from ff_model.errors import InputError
from ff_ros import interrupts

_INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def ffmodel() -> None:
    """Teach a robot arm by hand. It finds the motion primitives, and performs them.

    A recording (REC) is a bag, a LeRobot dataset, a table, a file of arrays or a motion capture.
    """


for _module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    for _command in getattr(importlib.import_module(_module.name), "COMMANDS", ()):
        ffmodel.add_command(_command)


def main() -> NoReturn:
    """Run a subcommand. A user's mistake exits with 2 and one message."""
    try:
        try:
            interrupts.install()
            code = _run()
        finally:
            interrupts.ignore()
    except (KeyboardInterrupt, click.Abort):
        code = _INTERRUPTED
    except Exception:
        if not interrupts.happened():
            raise
        code = _INTERRUPTED
    sys.exit(code)


def _run() -> int | None:
    try:
        with output.checked_stdout():
            return ffmodel.main(prog_name="ffmodel", standalone_mode=False)
    except (InputError, DescriptionError) as error:
        click.echo(f"Error: {error}", err=True)
        return 2
    except click.ClickException as error:
        error.show()
        return error.exit_code
