"""The parts of a node: its process, parameters, timers, services, goals and diagnostics."""
