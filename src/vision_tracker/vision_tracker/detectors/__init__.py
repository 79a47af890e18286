"""The ways of finding marks in an image.

A new way is a module here that implements `base.Detector`. `tracker.MarkTracker` chooses it.
"""
