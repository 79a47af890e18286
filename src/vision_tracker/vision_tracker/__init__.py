"""Tracks things: `images` decodes, `detectors` find, and `poses` and `rig` convert to metres.

`tracker` joins those steps without ROS, and `node` runs it in the graph.
"""
