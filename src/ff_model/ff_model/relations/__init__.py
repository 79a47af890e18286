"""Tasks as moves between things, which the higher level puts in order.

A *move* takes one thing onto or into a *target*, or to a place. An *operator* is what all the shown
moves of one kind of thing to one kind of target have in common, and a model's operators are its
*repertoire*. A *situation* is where the things lie, and what rests on what. Moves are chosen by a
*routine*, which is a behaviour that branches or loops, or by a search for a *goal*.
"""
