"""Tracks coloured marks on the table."""
