"""The live monitor, in its own window or in rqt."""
