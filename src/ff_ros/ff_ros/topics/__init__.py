"""Reading and writing the topics that several nodes share."""
