"""The `ffmodel` command."""

import signal
import sys
from typing import NoReturn

import click

from ff_bringup.commands import moving, offline, starting
from ff_description.errors import DescriptionError
from ff_model.errors import InputError

_INTERRUPTED = 130
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def ffmodel() -> None:
    """Teach a robot arm by hand. It finds the motion primitives, and performs them.

    A recording (REC) is a ROS 2 bag, a ROS 1 bag or a CSV table.
    """


for _command in (*starting.COMMANDS, *moving.COMMANDS, *offline.COMMANDS):
    ffmodel.add_command(_command)


def _interrupt(*_: object) -> None:
    """Interrupt once. A second Ctrl-C must not cut short the return of the torque."""
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def main() -> NoReturn:
    """Run a subcommand. A user's mistake exits with 2 and one message."""
    for number in _STOP_SIGNALS:
        # nohup ignores SIGHUP on purpose, but a shell ignores SIGINT in any background job.
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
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
