"""The safety layer, and a driver for each kind of arm."""
