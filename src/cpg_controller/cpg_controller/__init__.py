"""Miller's motor programs: a controller that learns through a frozen pattern generator."""
