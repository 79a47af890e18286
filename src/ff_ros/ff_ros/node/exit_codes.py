"""The exit codes of a node, which tell its supervisor whether to start it again."""

FAILED_START = 2
CRASHED = 70
# Python's code for an uncaught exception. `run_node` catches all, so it means a failed import.
_FAILED_IMPORT = 1

SUPERVISOR_VARIABLE = "FFMODEL_SUPERVISOR_PID"


def failed_to_start(code: int) -> bool:
    """Whether starting the node again would only fail again."""
    return code in (FAILED_START, _FAILED_IMPORT)
