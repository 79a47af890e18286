"""The option --cluster, of the subcommands that run many trials."""

from contextlib import AbstractContextManager, nullcontext

import click

cluster_option = click.option(
    "--cluster",
    metavar="ADDRESS",
    help="A Dask scheduler, as HOST:PORT, whose workers run the trials in place of these cores.",
)


def workers(address: str | None) -> AbstractContextManager[None]:
    """The context in which trials run where the option says."""
    if address is None:
        return nullcontext()
    from ff_experiments.cluster import on_cluster

    return on_cluster(address)
