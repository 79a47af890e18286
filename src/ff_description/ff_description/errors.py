"""The error that reports a fault in a description."""


class DescriptionError(ValueError):
    """A URDF or another description cannot be used. The message names the cause."""
