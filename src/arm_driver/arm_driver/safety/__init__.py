"""The safety layer, which every command passes. Nothing here imports ROS.

`layer` decides who may move the arm. `reference` moves it, through `limiter` and then `gate`.
"""
