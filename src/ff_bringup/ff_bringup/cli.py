"""The `ffmodel` command."""

import importlib
import math
import pkgutil
import signal
import sys
import time
from typing import NoReturn

import click

from ff_bringup import commands
from ff_description.errors import DescriptionError
from ff_model.errors import InputError

_INTERRUPTED = 130
_TIDYING_SECONDS = 5.0


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def ffmodel() -> None:
    """Teach a robot arm by hand. It finds the motion primitives, and performs them.

    A recording (REC) is a ROS 2 bag, a ROS 1 bag or a CSV table.
    """


for _module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    for _command in getattr(importlib.import_module(_module.name), "COMMANDS", ()):
        ffmodel.add_command(_command)


def _interrupt_on_signals() -> None:
    """A Ctrl-C that follows another at once is ignored: it would cut short the torque's return."""
    last = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last > _TIDYING_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup ignores SIGHUP on purpose, but a shell ignores SIGINT in any background job.
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


def main() -> NoReturn:
    """Run a subcommand. A user's mistake exits with 2 and one message."""
    _interrupt_on_signals()
    try:
        sys.exit(ffmodel.main(prog_name="ffmodel", standalone_mode=False))
    except (InputError, DescriptionError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(_INTERRUPTED)
