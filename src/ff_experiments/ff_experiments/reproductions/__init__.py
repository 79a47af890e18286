"""The papers' experiments. Each module has `run(request) -> Outcome`; see `study`."""
