"""What a lesson does to the things: computed geometry that surrounds the networks."""
