"""The simulated arm, table and camera. It needs no running graph: see `simulator.py`."""
