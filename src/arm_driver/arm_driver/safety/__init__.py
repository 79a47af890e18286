"""The safety layer, which every command passes. `layer.py` joins its parts."""
