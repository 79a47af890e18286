"""Finding marks in an image."""
