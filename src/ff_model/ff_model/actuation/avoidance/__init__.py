"""Keeping a jointed arm clear of things. These modules import MuJoCo, so import them late."""
