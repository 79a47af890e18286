"""One module for each kind of arm.

To add an arm, subclass `base.Arm` in a new module here, and give it a row in `registry.ARMS`.
"""
