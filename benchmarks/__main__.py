"""The command line of the benchmarks."""

import importlib
import json
import os
from pathlib import Path

import click

NAMES = [
    path.stem
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if "\ndef run(" in path.read_text()
]


@click.command()
@click.argument("name", type=click.Choice(NAMES))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(name: str, as_json: bool) -> None:
    """Time one path beside its baseline, one thread each. `ratio` is its time over ours."""
    # The libraries read these when they are imported.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    results = importlib.import_module(f"benchmarks.{name}").run()
    lines = (f"{key},{value}" for key, value in results.items())
    click.echo(json.dumps(results) if as_json else "\n".join(["measure,value", *lines]))


if __name__ == "__main__":
    main()
