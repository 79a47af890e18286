"""Whole poses: of solids from their outlines, of printed markers, and from other trackers."""
