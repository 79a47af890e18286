"""The driver's topics and services, one group of them in each module."""
