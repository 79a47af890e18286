"""Training a model, adding to it and editing it."""
