"""Tracks marks on the table: `images` decodes, `detectors` find, and `rig` converts to metres.

`tracker` joins those steps without ROS, and `node` runs it in the graph.
"""
