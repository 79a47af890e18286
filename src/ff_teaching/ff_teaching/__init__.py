"""Records lessons, and reads bags and tables."""
