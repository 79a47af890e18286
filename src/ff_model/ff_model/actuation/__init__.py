"""From the generated motion to targets for the joints, the hand and the grippers.

Nothing here talks to hardware: that is the job of the package `arm_driver`.
"""
