"""What a lesson does to the things: computed geometry that surrounds the networks.

A *place* is a position, (3,), and a *turn* is a rotation, (3, 3). A *handling* is one time that the
hand moves a thing. A *key* is a step at which the hand must be just right. A *frame* moves a key
from the taught scene to another, and a *leg* is the motion from one key to the next.
"""
