"""Times a path of ffmodel beside its baseline: `python -m benchmarks NAME [--json]`."""
