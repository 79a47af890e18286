"""The command line of the benchmarks."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import click

from ff_bringup.commands.common.output import print_csv

NAMES = [
    path.stem
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if "\ndef run(" in path.read_text()
]
# About 20 minutes each, so they run only by name.
_LONG = ("soak", "kills")


@click.command()
@click.argument("name", type=click.Choice([*NAMES, "all"]))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(name: str, as_json: bool) -> None:
    """Time one path beside its baseline, one thread each. `ratio` is its time over ours."""
    # The libraries read these when they are imported.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    if name == "all":
        for each in (each for each in NAMES if each not in _LONG):
            click.echo(f"# {each}")
            subprocess.run(
                [sys.executable, "-m", "benchmarks", each, *["--json"] * as_json], check=True
            )
        return
    results = importlib.import_module(f"benchmarks.{name}").run()
    if as_json:
        click.echo(json.dumps(results))
        return
    if rows := results.pop("rows", None):
        print_csv(list(rows[0]), (list(row.values()) for row in rows))
    if results:
        print_csv(["measure", "value"], results.items())


if __name__ == "__main__":
    main()
