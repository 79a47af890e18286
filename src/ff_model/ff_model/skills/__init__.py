"""The learned behaviours, and what is worked out once for each so that it can be performed."""
