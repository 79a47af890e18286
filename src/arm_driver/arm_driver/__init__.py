"""The safety layer, and a driver for each kind of arm.

`node` joins them. `control_loop` runs the cycle between an arm in `arms/` and `safety/`.
"""
